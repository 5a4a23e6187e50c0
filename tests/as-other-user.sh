#!/usr/bin/env bash
# Runs a test binary as the kind of user that you are not, since the kernel treats the two apart.
#
# Root becomes `nobody`. Anyone else becomes root of a user namespace, as in a rootless container.
set -euo pipefail

((EUID == 0)) || exec unshare --map-root-user "$@"
if [[ $1 != --in-own-mounts ]]; then
  exec unshare --mount "$BASH" "$0" --in-own-mounts "$@"
fi
shift

# Root's home is closed to others, yet may hold the build and the tools. For these processes alone,
# it is replaced by an open folder that has nothing else.
binary=$(realpath "$1")
needed=(
  "$(realpath "$(dirname "$0")/..")"
  "${binary%/deps/*}"
  "$(rustc --print sysroot)"
  "$("$(dirname "$0")/setup.sh" --where)"
  "$(python3 -c 'import sys; print(sys.base_prefix)')"
  "$(realpath "$(dirname "$(realpath "$(command -v node)")")/..")"
)
export TENON_TOOLS=${needed[3]}
PATH=${needed[2]}/bin:${needed[4]}/bin:$PATH

exec {home}<"$HOME"
mount -t tmpfs -o mode=755 tmpfs "$HOME"
for folder in "${needed[@]}"; do
  original=/proc/self/fd/$home/${folder#"$HOME"/}
  if [[ $folder == "$HOME"/* && -d $original ]]; then
    (umask 022 && mkdir -p "$folder")
    mount --no-canonicalize --rbind "$original" "$folder"
  fi
done
exec {home}<&-

exec setpriv --reuid 65534 --regid 65534 --clear-groups env TMPDIR=/tmp "$@"
