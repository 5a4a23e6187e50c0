#!/usr/bin/env bash
# Installs what the tests and the lints need. Running it again does nothing.
#
# System packages come from apt, through sudo unless you are root. The rest goes into a folder of
# its own, where the tests look first, so nothing needs to be added to PATH. `--where` prints that
# folder, and TENON_TOOLS moves it.
set -euo pipefail

tools=${TENON_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/tenon-tools}
if [[ ${1:-} == --where ]]; then
  echo "$tools"
  exit
fi

system_packages=(
  git
  # Shell completions and the manual page.
  fish zsh groff-base
  # Installing plugins from a registry, and over TLS.
  docker-registry openssl
  # The web UI.
  chromium
  # Plugins in C.
  clang clang-tidy lld wasi-libc libclang-rt-dev-wasm32
)
python_packages=(
  componentize-py==0.25.1
  mcp==2.4.1
  mypy==2.5.0
  opentelemetry-proto==1.46.2
  protobuf==7.37.1
  pydantic==2.14.4
  pytest==8.4.2
  ruff==0.17.8
)
node_packages=(
  @modelcontextprotocol/conformance@0.2.0-alpha.12
  @modelcontextprotocol/server-everything@2026.8.31
  @agentclientprotocol/sdk@2.14.0
  ajv@8.17.1
  componentize-qjs@0.5.0
  oxlint@1.100.0
  pyright@1.1.414
  playwright-core@1.64.1
  typescript@7.1.2
)
# Real agents to run as subagents.
agent_packages=(
  @openai/codex@0.177.4
  @anthropic-ai/claude-code@2.1.358
)

install_system_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt here. The tests need your system's equivalents of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "error: there is no sudo here; as root, run: apt-get install ${missing[*]}" >&2
      exit 1
    fi
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -o DPkg::Lock::Timeout=300 --no-install-recommends "${missing[@]}"
}

# once NAME COMMAND...: runs the command unless this very command has succeeded before.
once() {
  local stamp=$tools/.$1
  shift
  [[ -f $stamp && $(<"$stamp") == "$*" ]] && return
  "$@"
  echo "$*" >"$stamp"
}

if ! command -v cargo >/dev/null; then
  echo "error: Rust is not installed; get it from https://rustup.rs" >&2
  exit 1
fi

python3 -c 'import ensurepip' 2>/dev/null || system_packages+=(python3-venv)
command -v npm >/dev/null || system_packages+=(npm)
install_system_packages "${system_packages[@]}"

[[ -d $(rustc --print target-libdir --target wasm32-wasip2) ]] || rustup target add wasm32-wasip2
cargo fmt --version >/dev/null 2>&1 || rustup component add rustfmt
cargo clippy --version >/dev/null 2>&1 || rustup component add clippy

[[ -x $tools/bin/pip ]] || python3 -m venv "$tools"
once python "$tools/bin/pip" install --quiet --disable-pip-version-check "${python_packages[@]}"
# The client alone, since Tenon takes the place of the runtime that it would bring.
once harness-sdk "$tools/bin/pip" install --quiet --disable-pip-version-check --no-deps deepseek-harness-sdk==0.2.1rc2
once node npm install --global --prefix "$tools" --loglevel error --no-audit --no-fund "${node_packages[@]}"
once agents npm install --global --prefix "$tools" --loglevel error --no-audit --no-fund "${agent_packages[@]}"

# The tests build plugin projects offline.
cargo fetch --quiet --locked --manifest-path "$(dirname "$0")/../Cargo.toml"
