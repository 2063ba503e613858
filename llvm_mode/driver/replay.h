#pragma once

#include "llvm_mode/driver/command_line.h"

namespace fuzzer::driver {

enum class Announce { kNothing, kBriefly, kAsLibFuzzer };

struct Replay {
  Announce announce;
  /// For each input.
  long times = 1;
  bool checks_leaks = false;
};

/// Runs a file, stdin for "-", or all below a folder in the order of the names, which is how a crash's
/// sequence of inputs is stored. Gives whether any run left blocks unfreed.
bool replay(const char* path, const Replay& how);

/// Those that are named, or else stdin.
void replay_inputs(const CommandLine& line, const Replay& how);

}  // namespace fuzzer::driver
