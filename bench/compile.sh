#!/bin/bash
# Stands in for the compiler in the packages' builds, under the names cc and c++. It runs the flavour's real
# compiler, and notes each link, so that build.sh can repeat one with a new runtime and no build system.
set -eu

driver=${0##*/}
if [[ $driver == c++ ]]; then compiler=$BENCH_CXX; else compiler=$BENCH_CC; fi

arguments=()
output=
previous=
for argument; do
  if [[ $previous == -o ]]; then
    output=$argument
  elif [[ $argument != -o ]]; then
    arguments+=("$argument")
  fi
  previous=$argument
done
if [[ -n $output && " $* " != *" -c "* ]]; then
  printf '%s\0' "$PWD" "$driver" "${arguments[@]}" >"$BENCH_LINKS/${output##*/}"
fi

# The neutral build has clang's own instrumentation, and of Beagle only the runtime.
if [[ $BENCH_FLAVOUR == neutral && " $* " == *" -c "* ]]; then
  export AFL_NOOPT=1
  set -- "$@" -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION -fno-sanitize=fuzzer "-fsanitize-coverage=trace-pc-guard,no-prune"
fi

exec ${BENCH_LAUNCHER:+"$BENCH_LAUNCHER"} "$compiler" "$@"
