#!/usr/bin/env bash
# Unpacks the C library of another Debian release below FOLDER, unless it is there, and prints the folder that
# holds it and its loader. apt fetches it from this machine's own Debian source, with private state: nothing
# is installed, and root is not needed.
#
# Usage: scripts/unpack-libc.sh SUITE FOLDER
set -euo pipefail

fail() {
  echo "Cannot get the libc6 of Debian $suite: $1" >&2
  exit 1
}

fetch() {
  local source
  command -v apt-get >/dev/null || fail "this system has no apt-get."
  # shellcheck disable=SC2016 # The field is apt's to expand.
  source=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  [[ -n $source ]] || fail "apt knows no Debian source. If it should, run 'apt-get update'."
  work=$(mktemp -d "$folder/apt.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  mkdir -p "$work"/{lists/partial,cache,parts}
  echo "deb [arch=amd64 signed-by=/usr/share/keyrings/debian-archive-keyring.gpg target=Packages] $source $suite main" \
    >"$work/sources.list"
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::Etc::SourceParts=$work/parts"
    -o "Dir::State::Lists=$work/lists" -o Dir::State::Status=/dev/null -o "Dir::Cache=$work/cache"
    -o "APT::Sandbox::User=$(id -un)" -o Acquire::GzipIndexes=false -o Acquire::http::Timeout=20)
  "${apt[@]}" update --error-on=any >&2 || fail "apt could not read the list of its packages."
  (cd "$work" && "${apt[@]}" download libc6 >&2) || fail "apt could not download it."
  dpkg-deb -x "$work"/libc6_*.deb "$work/root"
  mv "$work/root" "$folder/$suite"
}

(($# == 2)) || { echo "Usage: $0 SUITE FOLDER" >&2 && exit 2; }
suite=$1
mkdir -p "$2"
folder=$(cd "$2" && pwd)
exec 9>"$folder/$suite.lock"
flock 9
[[ -d $folder/$suite ]] || fetch
echo "$folder/$suite/usr/lib/x86_64-linux-gnu"
