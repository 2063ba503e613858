#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "base/files.h"
#include "tests/support/commands.h"

namespace beagle::test {

/// The words of `line`, which has no quoting.
inline std::vector<std::string> words(const std::string& line) {
  std::vector<std::string> result;
  std::istringstream stream{line};
  for (std::string word; stream >> word;) result.push_back(word);
  return result;
}

/// A test with a scratch folder, in which it runs shell lines with this build's commands first in PATH.
class Workshop : public testing::Test {
 protected:
  void write(const std::string& name, const std::string& text) const { write_text(path(name), text); }
  [[nodiscard]] std::filesystem::path path(const std::string& name) const { return folder_.path() / name; }

  [[nodiscard]] Finished attempt(const std::string& line, const std::string& input = {}) const {
    return run({.arguments = {"sh", "-ec", "PATH=$0:$PATH; " + line, tool("")},
                .directory = folder_.path(),
                .input = input});
  }

  /// Expects `line` to succeed without a word on stderr, and gives its stdout.
  std::string shell(const std::string& line, const std::string& input = {}) const {
    const Finished finished = attempt(line, input);
    EXPECT_EQ(finished.status, 0) << line;
    EXPECT_EQ(finished.err, "") << line;
    return finished.out;
  }

 private:
  TemporaryDirectory folder_;
};

}  // namespace beagle::test
