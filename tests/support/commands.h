#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

// For tests that go through the real commands.
namespace beagle::test {

struct Command {
  std::vector<std::string> arguments;
  /// Empty keeps the test's own.
  std::filesystem::path directory{};
  std::map<std::string, std::string> environment{};
  std::string input{};
};

struct Finished {
  /// The exit code, or 128 plus the signal.
  int status = 0;
  std::string out;
  std::string err;

  [[nodiscard]] std::string output() const { return out + err; }
};

/// Runs a command to its end. A limit of minutes only stops a broken one from stalling the suite.
Finished run(const Command& command);

/// A command in this build's bin folder.
std::string tool(const std::string& name);

/// A path in the source tree. Test programs run from its root.
std::filesystem::path source_path(const std::filesystem::path& relative);

/// Compiles tests/targets/`source` with afl-cc or afl-c++, once per test program, and gives the result.
/// Throws if the compiler fails.
std::filesystem::path build_target(const std::string& source, const std::vector<std::string>& flags = {},
                                   const std::map<std::string, std::string>& environment = {});

std::string read_text(const std::filesystem::path& path);
/// Makes missing folders on the way.
void write_text(const std::filesystem::path& path, const std::string& text);

}  // namespace beagle::test
