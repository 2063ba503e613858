#pragma once

#include <gmock/gmock.h>

#include "base/files.h"
#include "tests/support/commands.h"

namespace beagle::test {

/// Clang's own libFuzzer; the same objects with libBeagleFuzzer.a; and afl-cc -fsanitize=fuzzer.
enum class Engine { kLibFuzzer, kArchive, kAflCc };

std::string archive();

/// A folder in which shell lines run, with a harness as ./h and a folder `corpus`.
class HarnessFolder {
 public:
  /// `sanitizers` may be empty. Each build is made once for a test program.
  HarnessFolder(Engine engine, const std::string& sanitizers,
                const std::string& source = "libfuzzer_faults.c");

  /// $BIN has Beagle's commands, $ARCHIVE is libBeagleFuzzer.a, $SOURCE the source tree, and "named FILE"
  /// checks that a file's name ends in its SHA-1.
  [[nodiscard]] Finished shell(const std::string& script) const;
  /// Gives all the output of a script that is expected to end with `status`.
  std::string out(const std::string& script, int status = 0) const;

 private:
  TemporaryDirectory folder_;
};

}  // namespace beagle::test
