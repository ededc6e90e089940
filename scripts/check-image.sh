#!/usr/bin/env bash
# Builds the Containerfile on a base made from this machine's Node, so no registry is needed, and runs the result.
set -euo pipefail
type -P buildah >/dev/null || { echo "needs buildah on PATH" >&2; exit 2; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
buildah() { command buildah --root "$work/storage" --runroot "$work/run" --storage-driver vfs "$@"; }

node=$(realpath "$(type -P node)")
install -D "$node" "$work/base/usr/local/bin/node"
install -D /usr/bin/env "$work/base/usr/bin/env"
ldd "$node" | awk '$2 == "=>" { print $3 }' | xargs -I{} install -D -t "$work/base/usr/lib" {}
loader=$(ldd "$node" | awk '$1 ~ /^\// { print $1 }')
install -D "$loader" "$work/base$loader"

base=$(buildah from scratch)
buildah copy --quiet "$base" "$work/base" /
buildah config --env PATH=/usr/local/bin:/usr/bin "$base"
buildah commit --quiet "$base" localhost/base >/dev/null
buildah build --quiet --isolation chroot --pull-never --build-arg BASE=localhost/base --tag localhost/keyward . >/dev/null

container=$(buildah from --pull-never localhost/keyward)
echo "keyward $(buildah run --isolation chroot "$container" -- keyward --version), as user $(buildah run --isolation chroot "$container" -- node -p 'process.getuid()')"
