#!/usr/bin/env bash
# Installs what `make test-stack` runs, on x86-64 Debian, and links it into .tools/.
# Each tool is kept under STACK_TOOLS, in a folder named for its pins, so every clone shares it.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
links=$here/../../../.tools
store=${STACK_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/cr-job-stack}
: "${TORCH:?run this through make stack-tools}"
mkdir -p "$store" "$links"

# tool NAME PIN...: runs `install_NAME FOLDER PIN...`, unless these pins and steps are in place.
tool() {
  local name=$1 key folder
  shift
  key=$({ echo "$@"; declare -f "install_$name"; } | sha256sum | cut -c1-12)
  folder=$store/$name-$key
  (
    flock 9
    if [[ ! -e $folder.done ]]; then
      echo "Installing $name in $folder"
      rm -rf "$folder"
      "install_$name" "$folder" "$@"
      touch "$folder.done"
      echo "Installed $name after $SECONDS s"
    fi
  ) 9>"$folder.lock"
  ln -sfn "$folder" "$links/$name"
}

digest() { cat "$@" | sha256sum; }

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

debian_packages() {
  dpkg --status "$@" &>/dev/null && return
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  as_root "${apt[@]}" update
  as_root "${apt[@]}" install -y --no-install-recommends "$@" >/dev/null
}

install_vllm() {
  local pip=("$1/bin/pip" install --quiet --no-compile --only-binary :all: --no-deps)
  python3 -m venv "$1"
  "${pip[@]}" ${TORCH_INDEX:+--index-url "$TORCH_INDEX"} "$2"
  "${pip[@]}" -r "$here/vllm-dependencies.txt"
  "${pip[@]}" -r "$here/vllm.txt"
  # Its command line looks its version up under the name `vllm`, and its platform in the version.
  local record
  record=$(echo "$1"/lib/python*/site-packages)/vllm-0.32.0+cpu.dist-info
  mkdir "$record"
  printf 'Metadata-Version: 2.1\nName: vllm\nVersion: 0.32.0+cpu\n' >"$record/METADATA"
}

install_model() { "$links/vllm/bin/python" "$here/quantize.py" "$2" "$1"; }

# The same model as it is published, for Ollama to convert.
install_weights() {
  "$links/vllm/bin/python" -c 'import sys, huggingface_hub as hub
hub.snapshot_download(sys.argv[2], local_dir=sys.argv[1], allow_patterns=["*.json", "*.safetensors"])' "$@"
}

install_cluster() {
  local folder=$1
  shift
  micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "$@"
}

install_llamacpp() { install_cluster "$@"; }

install_ollama() { install_cluster "$@"; }

install_postgres() { install_cluster "$@"; }

install_runner() {
  install_cluster "$1" "$2"
  PATH=$1/bin:$PATH npm install --silent --no-audit --no-fund --global --prefix "$1" "$3"
}

# This release of August 2022 holds the CI schema as it was while GitLab 15.4 was being made.
install_schema() {
  python3 -m venv "$1/venv"
  "$1/venv/bin/pip" install --quiet --no-deps --target "$1" "$2"
}

# Unpacked, not installed: the package would start a web server on every interface.
install_gateway() {
  mkdir "$1"
  as_root apt-get -qq -o DPkg::Lock::Timeout=300 update
  (cd "$1" && apt-get -qq download "$2" && dpkg --extract ./*.deb .)
}

# Stands in for the Dockerfile's base image, so that the test needs no image registry.
install_base() {
  local folder=$1
  mkdir "$folder"
  as_root debootstrap --variant=minbase --include="$3" "$2" "$folder/root" >/dev/null
  as_root tar --create --file - --directory "$folder/root" --exclude='*.deb' --exclude='./dev/*' . \
    >"$folder/root.tar"
  as_root rm -rf --one-file-system "$folder/root"
}

{
  tool vllm "$TORCH" "$(digest "$here"/vllm*.txt)"
  tiny=HuggingFaceTB/SmolLM2-135M-Instruct
  tool model $tiny "$(digest "$here/quantize.py")"
  tool weights $tiny
} &
model=$!
{
  debian_packages rsync buildah debootstrap chromium fonts-wqy-zenhei
  tool gateway nginx
  tool base bookworm python3,python3-venv,ca-certificates
} &
debian=$!
{
  tool cluster kubernetes-helm=4.2.0 kubernetes-server=1.34.3 kubernetes-client=1.34.3 \
    etcd=3.4.16 docker-compose=5.5.1
  tool runner nodejs=26 gitlab-ci-local@4.75.1
  tool llamacpp 'llama.cpp=9222=cpu*'
  tool ollama 'ollama=0.24.0=cpu*'
  tool schema check-jsonschema==0.18.3
  tool postgres postgresql=18.6
} &
others=$!

failed=0
for job in $model $debian $others; do wait "$job" || failed=1; done
exit $failed
