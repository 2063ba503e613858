#!/usr/bin/env bash
# Makes a Debian package that can sit beside afl++. AFL's command names stay in a folder of their own, and
# /usr/bin gets each as beagle-NAME.
#
# Usage: scripts/make-deb.sh BUILD_FOLDER PRODUCT...
set -euo pipefail
umask 022

# Debian's package "beagle" is another program.
package=beagle-fuzzer
version=$("$1/bin/afl-fuzz" --version | awk '{ print $NF }')
architecture=$(dpkg --print-architecture)
llvm=$("${LLVM_CONFIG:-llvm-config}" --version | cut -d . -f 1)

root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"
home=$root/usr/lib/$package
scripts/install.sh install "$home" "$@" >/dev/null
rm "$home/share/beagle/installed-files"

# link_out FROM TO: every afl-NAME in the package's folder FROM, as beagle-NAME in /usr/TO.
link_out() {
  local file name
  mkdir -p "$root/usr/$2"
  for file in "$home/$1"/afl-*; do
    name=${file##*/}
    ln -s "$(realpath -s --relative-to="$root/usr/$2" "$file")" "$root/usr/$2/beagle-${name#afl-}"
  done
}
for folder in bin share/man/man1 share/bash-completion/completions; do link_out "$folder" "$folder"; done
install -D -m 644 LICENSE "$root/usr/share/doc/$package/copyright"

# The versions here are those that the commands were built against.
at_least() { dpkg-query -W -f '${Package} (>= ${source:Upstream-Version})' "$1:$architecture"; }
mkdir "$root/DEBIAN"
cat >"$root/DEBIAN/control" <<END
Package: $package
Version: $version
Architecture: $architecture
Maintainer: The Beagle project
Installed-Size: $(du -sk "$root/usr" | cut -f 1)
Depends: $(at_least libc6), $(at_least libstdc++6), clang-$llvm
Recommends: libclang-rt-$llvm-dev, llvm-$llvm
Suggests: qemu-user
Section: devel
Priority: optional
Description: coverage-guided fuzzer with AFL's commands
 The commands are beagle-cc, beagle-fuzz and so on. To have them under AFL's
 names, put /usr/lib/$package/bin first in PATH.
END
file=$1/${package}_${version}_$architecture.deb
dpkg-deb --root-owner-group -Zgzip --build "$root" "$file" >/dev/null
echo "Made $file."
