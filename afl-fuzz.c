#include "tools/fuzz/command.h"

int main(int argc, char** argv) { return beagle_fuzz_command(argc, argv); }
