#!/usr/bin/env bash
# Runs clang-tidy on the C and C++ sources named, on every core, from the root of the source tree.
#
# Nearly all of clang-tidy's time goes into the standard and GoogleTest headers, precompiled or not. So the
# C++ sources of a folder are included into one translation unit, and pay for those headers once.
set -euo pipefail

LLVM_CONFIG=${LLVM_CONFIG:-llvm-config}
CLANG=$("$LLVM_CONFIG" --bindir)/clang
LLVM_INCLUDE=$("$LLVM_CONFIG" --includedir)
units=$(mktemp -d)
trap 'rm -rf "$units"' EXIT
export CLANG LLVM_INCLUDE units

set_flags() {
  flags=(-I. -Iinclude -isystem "$LLVM_INCLUDE" -w)
  case $1 in
    *.c) flags+=(-std=gnu11 -isystem /usr/include/lua5.4) ;;
    tests/targets/*) flags+=(-std=c++20 '-D__AFL_LOOP(rounds)=(rounds)') ;;
    llvm_mode/pass/*) flags+=(-std=c++17) ;;
    *) flags+=(-std=c++20) ;;
  esac
}

tidy() {
  local output
  output=$(clang-tidy --quiet --config-file=.clang-tidy "$1" -- "${flags[@]}" 2>&1) && return
  grep -v 'warnings\? generated' <<<"$output"
  return 1
}

# tidy_together SOURCE...: those whose private names clash with an earlier one's get a unit of their own.
tidy_together() {
  local flags unit errors source status=0 kept=("$@") moved=()
  set_flags "$1"
  unit=$(mktemp "$units/XXXXXX.cc")
  while ((${#kept[@]} > 1)); do
    printf '#include "%s"  // NOLINT(bugprone-suspicious-include)\n' "${kept[@]}" >"$unit"
    errors=$("$CLANG" -fsyntax-only -ferror-limit=0 "${flags[@]}" "$unit" 2>&1) && break
    local rest=("${kept[0]}")
    for source in "${kept[@]:1}"; do
      if grep -q "^\./$source:.* error: " <<<"$errors"; then moved+=("$source"); else rest+=("$source"); fi
    done
    # An error elsewhere does not tell which source caused it.
    if ((${#rest[@]} == ${#kept[@]})); then
      moved+=("${kept[@]:${#kept[@]}/2}")
      rest=("${kept[@]:0:${#kept[@]}/2}")
    fi
    kept=("${rest[@]}")
  done
  ((${#kept[@]} > 1)) || unit=${kept[0]}
  tidy "$unit" || status=1
  ((${#moved[@]} == 0)) || tidy_together "${moved[@]}" || status=1
  return "$status"
}
export -f set_flags tidy tidy_together

# A line for each unit. Whole programs and C sources stay alone.
declare -A groups
for source in "$@"; do
  if [[ $source == *.c || $source == */targets/* || $source == examples/* ]]; then
    groups[$source]=$source
  else
    groups[${source%/*}]+=" $source"
  fi
done
# The largest first, so that the cores finish together.
printf '%s\n' "${groups[@]}" | awk '{ print NF, $0 }' | sort -rn | cut -d ' ' -f 2- |
  xargs -r -L 1 -P "$(nproc)" bash -c 'tidy_together "$@"' tidy_together
