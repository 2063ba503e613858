#include "llvm_mode/wrapper/compiler.h"

#include <glob.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdio>
#include <memory>
#include <string>

#include "base/error.h"
#include "base/process.h"
#include "base/text.h"
#include "llvm_mode/wrapper/settings.h"

// The Makefile asks llvm-config for both.
#ifndef BEAGLE_LLVM_BIN
#define BEAGLE_LLVM_BIN "/usr/bin"
#define BEAGLE_LLVM_MAJOR 0
#endif

namespace beagle::wrapper {
namespace {

namespace fs = std::filesystem;

const char* variable_for(Compiler compiler) { return compiler.cxx ? "AFL_CXX" : "AFL_CC"; }

std::string default_command(Compiler compiler) {
  if (compiler.gcc) return compiler.cxx ? "g++" : "gcc";
  return clang_folder() + std::string{compiler.cxx ? "/clang++" : "/clang"};
}

bool same_file(const fs::path& left, const fs::path& right) {
  std::error_code ignored;
  return fs::equivalent(left, right, ignored);
}

std::string version_text(const fs::path& program) {
  const std::string command =
      shell_word(fs::absolute(program).string()) + " --version </dev/null 2>/dev/null";
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> output{::popen(command.c_str(), "r"), ::pclose};
  if (!output) throw system_failure("run " + quote(program.string()));
  std::array<char, 1024> text{};
  return {text.data(), std::fread(text.data(), 1, text.size(), output.get())};
}

/// 0 if it is not clang.
int clang_major(std::string_view version) {
  constexpr std::string_view kMark = "clang version ";
  const std::size_t at = version.find(kMark);
  int major = 0;
  if (at != std::string_view::npos)
    std::from_chars(version.begin() + at + kMark.size(), version.end(), major);
  return major;
}

}  // namespace

Compiler compiler_named(std::string_view wrapper_name) {
  return {.gcc = wrapper_name.find("afl-gcc") != std::string_view::npos ||
                 wrapper_name.find("afl-g++") != std::string_view::npos,
          .cxx = wrapper_name.find("++") != std::string_view::npos};
}

const char* clang_folder() { return BEAGLE_LLVM_BIN; }

bool clang_has_ubsan_runtime() {
  const std::string pattern =
      std::string{clang_folder()} + "/../lib*/clang/*/lib/*/libclang_rt.ubsan_standalone*";
  glob_t found{};
  const bool any = ::glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found) == 0;
  ::globfree(&found);
  return any;
}

fs::path find_compiler(Compiler compiler) {
  const char* chosen = variable(variable_for(compiler));
  const std::string command = chosen != nullptr ? chosen : default_command(compiler);
  if (const std::optional<fs::path> found = find_program(command, "/proc/self/exe")) return *found;
  const std::string wanted = compiler.gcc ? "GCC" : format("clang %d", BEAGLE_LLVM_MAJOR);
  throw UserError{{.problem = "Cannot run the compiler " + quote(command) + ".",
                   .cause = "It is not installed, or it is this wrapper itself.",
                   .remedy = format("Set %s to the path of %s, or install that.", variable_for(compiler),
                                    wanted.c_str())}};
}

void check_compiler(Compiler compiler, const fs::path& program) {
  // Asking takes as long as a small compilation, and a folder with the version in its name needs no asking.
  const bool named_by_version =
      std::string_view{clang_folder()}.find(format("llvm-%d/", BEAGLE_LLVM_MAJOR)) != std::string_view::npos;
  if (compiler.gcc ? variable(variable_for(compiler)) == nullptr
                   : named_by_version && same_file(program, default_command(compiler))) {
    return;
  }
  const std::string version = version_text(program);
  const int major = clang_major(version);
  const std::string name = quote(program.string());
  if (compiler.gcc ? major != 0 : version.find("Free Software Foundation") != std::string::npos) {
    throw UserError{{.problem = name + (compiler.gcc ? " is clang, not GCC." : " is GCC, not clang."),
                     .cause = format("%s names it, and the two are instrumented in different ways.",
                                     variable_for(compiler)),
                     .remedy = compiler.gcc ? "Unset that, or use afl-cc and afl-c++."
                                            : "Unset that, or use afl-gcc and afl-g++."}};
  }
  if (major == 0 || major == BEAGLE_LLVM_MAJOR) return;
  throw UserError{
      {.problem = format("%s is clang %d, but Beagle was built for clang %d.", name.c_str(), major,
                         BEAGLE_LLVM_MAJOR),
       .cause = "A pass loads only into the version of LLVM that it was built with.",
       .remedy = format("Set %s to clang %d, or build Beagle again with 'make LLVM_CONFIG=llvm-config-%d'.",
                        variable_for(compiler), BEAGLE_LLVM_MAJOR, major)}};
}

}  // namespace beagle::wrapper
