# Tries the action on the demo, whose overflow is known.
name: action
on: workflow_dispatch
permissions:
  contents: read
jobs:
  demo:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - id: beagle
        uses: ./
        with:
          build: echo '* in *' >known && $CC -O1 testcases/demo/settings.c -o settings
          target: ./settings @@
          seeds: testcases/demo/seeds
          seconds: '30'
          options: --known-bugs known -x testcases/demo/settings.dict
      - uses: actions/upload-artifact@v4
        with:
          name: report
          path: ${{ steps.beagle.outputs.report }}
