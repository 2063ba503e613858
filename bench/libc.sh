# shellcheck shell=bash
# The row of speed.sh for newer C libraries: the same objects, linked against those of other Debian releases.

readonly LIBC_SUITES=(trixie sid)

# link_against SUITE PROGRAM: into ./SUITE/PROGRAM.
link_against() {
  local folder link links output=$PWD/$1/$2
  folder=$("$BENCH_SOURCE/../scripts/unpack-libc.sh" "$1" "$BENCH_WORK/libc")
  links=$BENCH_WORK/build/beagle-$(cat "$BENCH_SOURCE"/../llvm_mode/pass/* | sha256sum | cut -c1-8)/links
  mapfile -d '' link <"$links/$2"
  mkdir -p "$1"
  (cd "${link[0]}" && AFL_QUIET=1 "$BENCH_BEAGLE/bin/afl-${link[1]}" "${link[@]:2}" -o "$output" \
    "-Wl,--dynamic-linker=$folder/ld-linux-x86-64.so.2,--disable-new-dtags,-rpath,$folder")
}

# Prints a line for each release: its name, its median runs, those on the system's library, and its modes.
row_libc() {
  local suite trial target
  mapfile -t target < <(command_of beagle "$1")
  mkdir system
  cp "${target[0]}" "system/$1"
  for suite in "${LIBC_SUITES[@]}"; do link_against "$suite" "$1"; done
  for ((trial = 1; trial <= TRIALS; trial++)); do
    for suite in system "${LIBC_SUITES[@]}"; do
      rm -rf out
      "$BENCH_BEAGLE/bin/afl-fuzz" -i "$(seeds_of "$1")" -o out -s $trial -V "$TRIAL_SECONDS" --no-triage \
        -- "$suite/$1" "${target[@]:1}" >&2
      statistic out execs_done >>"$suite.runs"
      statistic out exec_mode >>"$suite.modes"
    done
  done
  for suite in "${LIBC_SUITES[@]}"; do
    echo "$suite $(median_of "$suite.runs") $(median_of system.runs) $(sort -u "$suite.modes" | paste -sd/)"
  done
}

libc_table() {
  figures libc | awk '{ print $1 "/" $2, $3, $4, $5 }' |
    ratio_table "On the glibc of other Debian releases" Runs "Runs on the system's"
}
