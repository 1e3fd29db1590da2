# shellcheck shell=bash
# Sourced by this folder's scripts: the repository's tools, and those of the extension.

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
. "$here/../../scripts/tools.sh"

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
