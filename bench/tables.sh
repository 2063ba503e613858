# shellcheck shell=bash
# Turns the figures that rows.sh has kept into Markdown.

# ratio_table TITLE FIRST SECOND: for lines of program, two figures and our mode.
ratio_table() {
  awk '
    function commas(number) { return number < 1000 ? sprintf("%d", number) : sprintf("%s,%03d", commas(int(number / 1000)), number % 1000) }
    { printf "%s\t%s\t%s\t%s\t%.2f×\n", $1, $4, commas($2), commas($3), $2 / $3; sum += log($2 / $3) }
    END { if (NR > 1) printf "**Geometric mean**\t\t\t\t**%.2f×**\n", exp(sum / NR) }' |
    table "$1" Program Mode "$2" "$3" Ratio
}

# ratios TITLE PEER: the same for our speed and the peer's.
ratios() { ratio_table "$1" 'Beagle, runs/s' "$2, runs/s"; }

# campaign_table TITLE GROUP
campaign_table() {
  local program kept=$RESULTS/figures
  for program in $(programs_in "$2"); do
    [[ ! -e $kept/campaign.$program ]] || echo "$program $(<"$kept/campaign.$program")" "$(grep -so '^[0-9]*' "$kept/checked.$program")"
  done | awk '
    { printf "%s\t%s\t%d\t%.1f\t%s\n", $1, $4, $3, $2 / $3, $5 ? sprintf("%.1f", $5 / $3) : ""; plain += log($2 / $3) }
    $5 { checked += log($5 / $3); count++ }
    END { if (NR > 1) printf "**Geometric mean**\t\t\t**%.1f**\t%s\n", exp(plain / NR), count == NR ? sprintf("**%.1f**", exp(checked / NR)) : "" }' |
    table "$1" Program Mode 'AFL++, runs/s' "Times that, with \`--sanitizers none\`" 'With the defaults'
}

print_tables() {
  describe_machine
  campaign_table 'The tuning set' nine
  campaign_table 'The judging set' judging
  figures replay | ratios 'Fixed replay' AFL++
  figures asan | ratios 'Campaigns under AddressSanitizer' AFL++
  figures harness | ratios Harnesses libFuzzer
  qemu_table
  libc_table
  figures fork | ratios 'Campaigns with --exec fork' AFL++
  figures replay | awk '{ print $1, $5, $3, "fork" }' | ratios 'Fixed replay with --exec fork' AFL++
  figures workers | ratio_table 'Two workers against one' '-j 2, runs' '-j 1, runs'
  figures shares | sed -E 's/ ([0-9]+)/\t\1%/g; s/ $//' |
    table "Where a campaign's CPU time goes" Program 'Its own code' 'Its libraries' Runtime Fuzzer Kernel
  figures maps | tr ' ' '\t' |
    table 'Rewind against fork' Program 'Queue entries' 'Maps that differ' 'Of those, differ between two forks'
  figures schedulers | sed 's/ /\t/g; s/$/%/' | table "The schedulers' cost" Program Schedulers Seeds 'CPU time'
  if [[ -e $RESULTS/figures/scale.synthetic ]]; then
    printf '%s\n' '' '### The schedulers at scale' '' "$(<"$RESULTS/figures/scale.synthetic")"
  fi
}
