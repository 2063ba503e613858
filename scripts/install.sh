#!/usr/bin/env bash
# Installs what `make` built, with man pages, completion, docs and starter seeds; or removes it again.
#
# Usage: scripts/install.sh install PREFIX BUILD_FOLDER PRODUCT...
#        scripts/install.sh uninstall PREFIX
set -euo pipefail
umask 022

action=$1 prefix=$2
# Lists the installed files, so that nothing else is ever replaced or removed.
manifest=share/beagle/installed-files

die() {
  printf '%s\n' "$@" >&2
  exit 1
}

# The compilers take clang's options and have no table of their own, so their page is their --help.
plain_man_page() {
  printf '.TH %s 1 "" Beagle\n.SH NAME\n%s \\- Compiles a program for afl\\-fuzz\n.SH DESCRIPTION\n.nf\n' "$1" "$1"
  "$stage/bin/$1" --help | sed 's/\\/\\e/g; s/-/\\-/g; s/^/\\\&/'
}

# stage_files BUILD_FOLDER PRODUCT...
stage_files() {
  local share=$stage/share command name
  (cd "$1" && cp -P --parents "${@:2}" "$stage")
  mkdir -p "$share"/{man/man1,bash-completion/completions,beagle,doc/beagle}
  for command in "$stage"/bin/*; do
    name=${command##*/}
    if [[ $command -ef $stage/bin/afl-cc ]]; then
      plain_man_page "$name" >"$share/man/man1/$name.1"
    else
      "$command" --help=man >"$share/man/man1/$name.1"
      "$command" --help=bash >"$share/bash-completion/completions/$name"
    fi
  done
  cp -r testcases/{demo,dictionaries,seeds} examples "$share/beagle"
  cp -r README.md LICENSE docs "$share/doc/beagle"
  (cd "$stage" && touch "$manifest" && find . ! -type d -printf '%P\n' | sort >"$manifest")
  chmod -R u=rwX,go=rX "$stage"
}

remove_installed() {
  local file
  while IFS= read -r file; do rm -f "$prefix/$file"; done <"$prefix/$manifest"
  for file in "$prefix"/{lib,include,share,share/doc}/beagle; do
    [[ ! -d $file ]] || find "$file" -type d -empty -delete
  done
}

if [[ $action == uninstall ]]; then
  [[ -e $prefix/$manifest ]] || die "Beagle is not installed in '$prefix'." "Give the PREFIX that 'make install' had."
  remove_installed
  echo "Removed Beagle from $prefix."
  exit
fi

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
stage_files "${@:3}"
if ! mkdir -p "$prefix" 2>/dev/null || [[ ! -w $prefix ]]; then
  die "Cannot write to '$prefix'." "Use sudo, or a place of your own: make install PREFIX=\$HOME/.local"
fi
while IFS= read -r file; do
  if [[ -e $prefix/$file || -L $prefix/$file ]] && ! grep -sqxF "$file" "$prefix/$manifest"; then
    die "'$prefix/$file' is there already, and is not Beagle's. It may be AFL's, whose commands have the same names." \
      "Choose another PREFIX, or use 'make deb', whose package sits beside afl++."
  fi
done <"$stage/$manifest"
[[ ! -e $prefix/$manifest ]] || remove_installed
# The manifest goes first, so that an interrupted installation can be repeated or removed.
install -D -m 644 "$stage/$manifest" "$prefix/$manifest"
cp -RP "$stage"/* "$prefix"
echo "Installed Beagle in $prefix."
