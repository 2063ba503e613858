#pragma once

#include "llvm_mode/driver/driver.h"

namespace fuzzer::driver {

/// A harness's arguments, as libFuzzer would read them.
struct CommandLine {
  CommandLine(int argc, char** argv);

  /// Warns of each flag that will have no effect. Ends the process after -help=1 or a bad number.
  void check(bool as_libfuzzer) const;
  /// For one that is to act as libFuzzer: whether there is more to do than replay files.
  [[nodiscard]] bool needs_engine() const;

  /// Calls `visit(word, what it is)` for each.
  void for_each(auto visit) const {
    wire::libfuzzer::Flags so_far;
    for (int index = 1; index < word_count; ++index) visit(words[index], read_word(words[index], so_far));
  }

  int word_count;
  char** words;
  wire::libfuzzer::Flags flags;
  int input_count = 0;
  bool has_fuzzing_flag = false, has_limit = false;
};

[[nodiscard]] bool is_folder(const char* path);

}  // namespace fuzzer::driver
