#include "llvm_mode/wrapper/probe.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string_view>

namespace beagle::wrapper {
namespace {

/// In the names that autoconf, CMake and Meson give their trials, and in a Makefile's own.
constexpr std::string_view kMarks[] = {"conftest", "cmTC_", "CMakeC", "meson-private", "/dev/null"};

/// A script that is written by hand names its trials as it likes.
bool runs_under_configure() {
  constexpr int kGenerations = 6;
  pid_t process = ::getppid();
  for (int generation = 0; generation < kGenerations && process > 1; ++generation) {
    const std::string folder = "/proc/" + std::to_string(process);
    // The script is the command, or the first argument of its shell.
    std::ifstream command{folder + "/cmdline"};
    std::string word;
    for (int index = 0; index < 2 && std::getline(command, word, '\0'); ++index) {
      if (word.ends_with("onfigure") || word.ends_with("onfigure.sh")) return true;
    }
    std::ifstream status{folder + "/status"};
    while (status >> word && word != "PPid:") {
    }
    if (!(status >> process)) break;
  }
  return false;
}

}  // namespace

bool is_probe(const Arguments& arguments) {
  const auto is_marked = [](const std::string& word) {
    return std::ranges::any_of(kMarks, [&](auto mark) { return word.find(mark) != std::string::npos; });
  };
  return std::ranges::any_of(arguments, is_marked) || runs_under_configure();
}

}  // namespace beagle::wrapper
