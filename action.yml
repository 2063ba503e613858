name: Beagle
description: Fuzzes a program, aims at a pull request's changes, and fails only for new bugs.
inputs:
  build:
    description: Shell commands that build the program. CC and CXX are set.
    required: true
  target:
    description: Its command line, with @@ for the input file.
    required: true
  seeds:
    description: A folder of sample inputs.
    required: true
  seconds:
    description: How long to fuzz.
    default: '300'
  options:
    description: More options for afl-fuzz.
    default: ''
  name:
    description: Keeps the campaigns of several targets apart.
    default: fuzz
outputs:
  sarif:
    description: The SARIF file, for code scanning.
    value: ${{ steps.prepare.outputs.sarif }}
  report:
    description: The HTML report.
    value: ${{ steps.prepare.outputs.report }}
  bugs:
    description: The folder with each bug's input and report.
    value: ${{ steps.prepare.outputs.bugs }}
runs:
  using: composite
  steps:
    - id: prepare
      shell: bash
      env:
        BEAGLE_NAME: ${{ inputs.name }}
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" prepare'
    - id: beagle
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/beagle
        key: beagle-build-${{ steps.prepare.outputs.key }}
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" install'
    - if: steps.beagle.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/beagle
        key: beagle-build-${{ steps.prepare.outputs.key }}
    - uses: actions/cache/restore@v4
      with:
        path: ${{ steps.prepare.outputs.campaign }}
        key: beagle-campaign-${{ inputs.name }}:${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: 'beagle-campaign-${{ inputs.name }}:'
    - shell: bash
      env:
        BEAGLE_NAME: ${{ inputs.name }}
        BEAGLE_BUILD: ${{ inputs.build }}
        BEAGLE_TARGET: ${{ inputs.target }}
        BEAGLE_SEEDS: ${{ inputs.seeds }}
        BEAGLE_SECONDS: ${{ inputs.seconds }}
        BEAGLE_OPTIONS: ${{ inputs.options }}
        BEAGLE_BASE: ${{ github.event.pull_request.base.sha }}
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" fuzz'
    # A pull request that saved its bugs would pass at its second try.
    - if: always() && !github.event.pull_request
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.prepare.outputs.campaign }}
        key: beagle-campaign-${{ inputs.name }}:${{ github.run_id }}-${{ github.run_attempt }}
