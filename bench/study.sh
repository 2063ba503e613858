#!/bin/bash
# Studies the schedulers as published, under --classic. schedulers.sh studies the defaults.
#
#   bench/study.sh [PROGRAM...]     (default: all)
#
# It works from its own copy of the build and the programs, so `make` may go on meanwhile. The same command
# continues after an interruption; delete the folder to study another build.
#
#   STUDY_OUT   the folder (default: study in the benchmarks' work folder)
#   STUDY_RUNS  each trial's budget (default: 100000)
#   STUDY_JOBS  trials at a time (default: one on each free core)
set -euo pipefail
# shellcheck source=bench/programs.sh
. "$(dirname "$0")/programs.sh"

OUT=$(realpath -m "${STUDY_OUT:-$BENCH_WORK/study}")
RUNS=${STUDY_RUNS:-100000}
TRIALS=10
PAPERS_PROGRAMS=(readelf cxxfilt jhead bsdtar)
# Trials have the random seeds 1 to TRIALS. The campaign that static learns from has this one.
TRAINING_SEED=999
# Fixed limits, since the automatic ones depend on the machine's load.
COMMON=(--classic -d -t 100)
export AFL_HANG_TMOUT=100

# Each changes one thing in the first, which is plain AFL.
AFL_SEEDS='--seed-scheduler afl'
UNIFORM='--mutation-scheduler uniform'
CLASSIC=(
  "afl=$AFL_SEEDS $UNIFORM"
  "darwin=$AFL_SEEDS --mutation-scheduler darwin"
  "darwin-real=$AFL_SEEDS --mutation-scheduler darwin-real"
  "darwin-reference=$AFL_SEEDS --mutation-scheduler darwin-reference"
  "random=$AFL_SEEDS --mutation-scheduler random"
  "static=$AFL_SEEDS --mutation-scheduler static:training/best_distribution"
  "mopt=$AFL_SEEDS --mutation-scheduler mopt"
  "avg-norm=$UNIFORM --score avg --selector norm"
  "avg-0.125=$UNIFORM --score avg --lambda 0.125"
  "avg-1.0=$UNIFORM --score avg --lambda 1"
  "max-norm=$UNIFORM --score max --selector norm"
  "max-0.125=$UNIFORM --score max --lambda 0.125"
  "max-1.0=$UNIFORM --score max --lambda 1"
  "aflfast=$UNIFORM $AFL_SEEDS -p fast"
  "ecofuzz=$UNIFORM --seed-scheduler ecofuzz"
)
CLASSIC_TESTS=(darwin:afl darwin:random avg-norm:afl)

take_copies() {
  [[ -e $OUT/copied ]] && return
  mkdir -p "$OUT/build" "$OUT/seeds/planted"
  cp -R "$BENCH_BEAGLE"/{bin,lib} "$OUT/build"
  BENCH_BEAGLE=$OUT/build BENCH_BIN=$OUT/bin "$BENCH_SOURCE/build.sh" beagle "${PAPERS_PROGRAMS[@]}"
  local program
  for program in "${PAPERS_PROGRAMS[@]}"; do cp -RT "$(seeds_of "$program")" "$OUT/seeds/$program"; done
  "$OUT/build/bin/afl-cc" -O1 -g "$BENCH_SOURCE/study/planted.c" -o "$OUT/bin/beagle/planted"
  printf 'DRAWC\x40\x01\xf0\x01FttfB-(gLtitle;S(gP\x00\x20\x01\x00\xf0\x1f\x01\x00))XB=S' >"$OUT/seeds/planted/drawing"
  touch "$OUT/copied"
}

# study PROGRAM
study() (
  local target=("$OUT/bin/beagle/$1") seeds=$OUT/seeds/$1 options=(--metric bugs) word
  if [[ $1 != planted ]]; then
    mapfile -t target < <(BENCH_BIN=$OUT/bin command_of beagle "$1")
    options=(--metric edges)
  fi
  [[ -z ${STUDY_JOBS:-} ]] || options+=(-j "$STUDY_JOBS")
  mkdir -p "$OUT/$1"
  cd "$OUT/$1"
  [[ -e trained ]] || "$OUT/build/bin/afl-fuzz" -i "$seeds" -o training --fresh -E "$RUNS" -s $TRAINING_SEED \
    "${COMMON[@]}" --seed-scheduler afl -- "${target[@]}" >training.log
  touch trained
  for word in "${CLASSIC[@]}"; do options+=(--config "$word"); done
  for word in "${CLASSIC_TESTS[@]}"; do options+=(--test "$word"); done
  "$OUT/build/bin/afl-compare" -i "$seeds" -o classic -E "$RUNS" -n $TRIALS -t 100 --common "${COMMON[*]}" \
    "${options[@]}" -- "${target[@]}"
)

programs=("$@")
for word in "$@"; do
  [[ " ${PAPERS_PROGRAMS[*]} planted " == *" $word "* ]] || die "The study has no '$word'. Choose from: ${PAPERS_PROGRAMS[*]} planted."
done
((${#programs[@]} > 0)) || programs=("${PAPERS_PROGRAMS[@]}" planted)
[[ -x $BENCH_BEAGLE/bin/afl-compare ]] || die "There is no $BENCH_BEAGLE/bin/afl-compare. Run 'make' first."

take_copies
for program in "${programs[@]}"; do
  echo "== $program"
  study "$program"
done
