# shellcheck shell=bash
# Sourced by this folder's scripts: the repository's tools, and those of the extension.

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
. "$here/../../scripts/tools.sh"

# Says what is missing, and exits with the status that scripts/test takes for "left out".
lacks() { say "$1"; exit 77; }

install_packages() {
  provide node nodejs node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)' &&
    provide npm nodejs || lacks "Install Node.js 20 or later."
  cd "$here"
  if [ ! node_modules/.package-lock.json -nt package-lock.json ]; then npm ci --ignore-scripts --no-audit --no-fund --loglevel error; fi
}

provide_workbench() {
  provide bwrap bubblewrap || lacks "These tests need Linux and bubblewrap."
  provide pgrep procps-ng || lacks "Install pgrep, which comes with procps."
  provide code-server code-server=4.114.0 || lacks "Install code-server, or micromamba."
  # conda-forge has no Chromium.
  if ! has chromium && has apt-get && [ "$(id -u)" = 0 ]; then
    apt-get update -qq && apt-get install -qq chromium >&2
  fi
  has chromium || lacks "Install Chromium, as \`chromium\`."
  CODE_SERVER=$(realpath "$(command -v code-server)") CHROMIUM=$(command -v chromium)
  export CODE_SERVER CHROMIUM
}
