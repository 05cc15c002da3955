#!/usr/bin/env bash
# Follows the manual in two fresh Debian 12 roots, under the folder that it is given: in one from a
# clone of HEAD, and in the other from the packages that the first has made. It needs root.
set -euo pipefail
roots=$(realpath -m "$1")
checkout=$(git rev-parse --show-toplevel)

# The mounts end with the command.
inside() {
  local root=$roots/$1 started=$SECONDS
  unshare --mount sh -ec 'mount -t proc proc "$0/proc"; mount --rbind /dev "$0/dev"
    exec env -i HOME=/root PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive chroot "$0" bash -ec "$1"' "$root" "$2"
  echo "== $((SECONDS - started)) s: $2"
}

if [[ ! -d $roots/base ]]; then
  mkdir -p "$roots"
  debootstrap --variant=minbase bookworm "$roots/unfinished"
  mv "$roots/unfinished" "$roots/base"
fi
for root in source packages; do
  rm -rf --one-file-system "${roots:?}/$root"
  cp -a "$roots/base" "$roots/$root"
done

inside source 'apt-get -qq update; apt-get -qq install --no-install-recommends git >/dev/null'
git clone --quiet --no-hardlinks "$checkout" "$roots/source/recount"
inside source 'cd recount; ./dev demo'
inside source 'cd recount; ./dev package'

mkdir -p "$roots/packages/build/release"
cp "$roots"/source/recount/build/release/*.deb "$roots/packages/build/release"
inside packages 'apt-get -qq update; apt-get -qq install ./build/release/recount_*.deb >/dev/null
  kubectl-recount why -f /usr/share/doc/recount/docs/examples/rollout/audit.jsonl.gz --at 14:23:30 | grep ImagePullBackOff'
inside packages 'apt-get -qq install --no-install-recommends g++ cmake make ./build/release/librecount-dev_*.deb >/dev/null
  cd /tmp; cp /usr/share/doc/recount/docs/examples/first_machine.cpp .
  sed -n "/^cmake_minimum_required/,/^target_link/{p;/^target_link/q}" /usr/share/doc/recount/docs/embedding.md >CMakeLists.txt
  cmake -B build; cmake --build build; build/first_machine door.journal; recount status -f door.journal'

inside source 'cd recount; ./dev test'
