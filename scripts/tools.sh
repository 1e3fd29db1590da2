# shellcheck shell=bash
# Sourced by the scripts: goes to the repository's root, and finds or installs what they need.
# Nothing here needs root. What is installed goes to a cache folder that can be deleted at any time.

set -euo pipefail
from=$PWD
cd "$(dirname "${BASH_SOURCE[0]}")/.."

cache=${XDG_CACHE_HOME:-$HOME/.cache}/deepcode-dev
target=${CARGO_TARGET_DIR:-$PWD/target}
# Windows is built for in Git's bash.
case $OSTYPE in msys* | cygwin*) exe=.exe ;; *) exe= ;; esac
export PATH=$cache/bin:$PATH:$HOME/.cargo/bin

say() { printf '\n== %s\n' "$*" >&2; }
has() { command -v "$1" >/dev/null; }

# Says what is missing, and exits with the status that scripts/test takes for "left out".
lacks() { say "$1"; exit 77; }

# need PROGRAM REMEDY: stops unless the program is there.
need() {
  has "$1" || { say "$1 is missing. $2"; exit 1; }
}

need_rust() {
  need cargo "Install Rust 1.95 or later: https://rustup.rs"
  need cc "Install a C compiler, such as Debian's build-essential or Xcode's command line tools."
}

# use_binary debug|release [PATH]: sets $binary to PATH, or else builds the server.
use_binary() {
  if [ -n "${2:-}" ]; then
    binary=$(cd "$from" && realpath "$2")
    return
  fi
  need_rust
  case $1 in
    # As the server's tests build it. Other features would mean building it again.
    debug) cargo test --locked --workspace --test e2e --no-run ;;
    release) cargo build --locked --release --package deepcode ;;
  esac
  binary=$target/$1/deepcode$exe
}

# provide PROGRAM PACKAGE [CHECK...]: installs a package from conda-forge, unless CHECK passes or,
# without one, the program is there. Fails if there is no way to install it.
provide() {
  local program=$1 package=$2 installer
  shift 2
  if has "$program" && { [ $# = 0 ] || "$@" >/dev/null 2>&1; }; then return; fi
  for installer in micromamba mamba conda; do
    has $installer || continue
    say "Installing $package into $cache"
    $installer create --yes --quiet --prefix "$cache/$package" --channel conda-forge "$package" >&2 || return
    mkdir -p "$cache/bin"
    ln -sf "$cache/$package/bin/$program" "$cache/bin/"
    hash -r
    return
  done
  return 1
}

# install_packages FOLDER: goes there, and installs what its lock file names.
install_packages() {
  provide node nodejs node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)' &&
    provide npm nodejs || lacks "Install Node.js 20 or later."
  cd "$1"
  if [ ! node_modules/.package-lock.json -nt package-lock.json ]; then npm ci --ignore-scripts --no-audit --no-fund --loglevel error; fi
}

provide_neovim() {
  provide nvim nvim=0.12.2 nvim --clean --headless -c 'execute has("nvim-0.11") ? "quit" : "cquit"'
}
