#!/usr/bin/env bash
# The steps of action.yml, which sets their variables.
#
# Usage: scripts/action.sh prepare|install|fuzz
set -euo pipefail

source=$(cd "$(dirname "$0")/.." && pwd)
prefix=$RUNNER_TEMP/beagle
name=${BEAGLE_NAME:-fuzz}
name=${name//[^[:alnum:]._-]/_}
out=$RUNNER_TEMP/beagle-campaign-$name
results=$RUNNER_TEMP/beagle-results-$name

# A build serves as long as its sources and its clang are the same.
build_key() {
  cd "$source"
  "$("${LLVM_CONFIG:-llvm-config}" --bindir)/clang" --version
  find Makefile afl-fuzz.c base darwin engine include llvm_mode qemu_mode schedulers tools -type f -exec sha256sum {} + | sort
}

prepare() {
  "$source/scripts/install-packages.sh" build checks
  printf '%s\n' "key=$(build_key | sha256sum | cut -c1-32)" "campaign=$out" "bugs=$out/bugs" \
    "sarif=$results/bugs.sarif" "report=$results/report.html" >>"$GITHUB_OUTPUT"
}

install_beagle() {
  [[ -x $prefix/bin/afl-fuzz ]] || make -C "$source" -j"$(nproc)" install BUILD="$RUNNER_TEMP/beagle-objects" PREFIX="$prefix"
}

fuzz() {
  local options=(-i "$BEAGLE_SEEDS" -o "$out" -V "$BEAGLE_SECONDS" --fail-on-new --sarif "$results/bugs.sarif") status=0
  export PATH=$prefix/bin:$PATH
  mkdir -p "$results"
  CC=afl-cc CXX=afl-c++ bash -eo pipefail -c "$BEAGLE_BUILD"
  if [[ -n $BEAGLE_BASE ]]; then
    git cat-file -e "$BEAGLE_BASE" 2>/dev/null || git fetch --quiet --depth=1 origin "$BEAGLE_BASE"
    git diff --no-color --no-ext-diff "$BEAGLE_BASE" HEAD >"$results/change.diff"
    options+=(--diff "$results/change.diff")
  fi
  # The workflow's author writes these two as shell words.
  bash -c "exec afl-fuzz \"\$@\" $BEAGLE_OPTIONS -- $BEAGLE_TARGET" afl-fuzz "${options[@]}" || status=$?
  ((status == 0 || status == 2)) || return $status
  # Indented, so that Markdown shows a target's words as they are.
  afl-report "$out" -o "$results/report.html" | sed 's/^/    /' >>"$GITHUB_STEP_SUMMARY"
  return $status
}

case ${1:-} in
  prepare | fuzz) "$1" ;;
  install) install_beagle ;;
  *) echo "Usage: $0 prepare|install|fuzz" >&2 && exit 1 ;;
esac
