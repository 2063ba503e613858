// afl-cc and afl-c++: clang, with Beagle's pass and runtime added. afl-gcc and afl-g++: GCC, with its own
// instrumentation.

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/wire/checking.h"
#include "base/wire/selection.h"
#include "llvm_mode/checking/command.h"
#include "llvm_mode/checking/recording.h"
#include "llvm_mode/wrapper/command_line.h"
#include "llvm_mode/wrapper/compiler.h"
#include "llvm_mode/wrapper/inherited_file.h"
#include "llvm_mode/wrapper/probe.h"
#include "llvm_mode/wrapper/response_files.h"
#include "llvm_mode/wrapper/selection.h"

namespace beagle::wrapper {
namespace {

namespace fs = std::filesystem;

void print_help(const std::string& name) {
  std::printf(
      "Usage: %s [compiler options] FILE...\n"
      "\n"
      "Compiles and links as clang does, and adds the coverage instrumentation that afl-fuzz needs:\n"
      "\n"
      "  CC=afl-cc CXX=afl-c++ ./configure && make\n"
      "  afl-cc -fsanitize=fuzzer harness.c -o harness     (for LLVMFuzzerTestOneInput)\n"
      "\n"
      "afl-gcc and afl-g++ do the same with GCC. Their programs are slower, and tell the fuzzer less.\n"
      "\n"
      "  afl-cc --checking-builds PROGRAM [--sanitizers LIST] [--into FOLDER] [--progress] [--jobs N]\n"
      "\n"
      "builds PROGRAM again with sanitizers, into PROGRAM.checks. afl-fuzz does that by itself; do it ahead\n"
      "of time for a machine without the sources. LIST is auto, or some of address, undefined, memory, leak\n"
      "and thread. --progress prints lines for a program to read.\n"
      "\n"
      "Environment:\n"
      "%s"
      "  AFL_LLVM_ALLOWLIST  a file that lists the only sources and functions to instrument\n"
      "  AFL_LLVM_DENYLIST   a file that lists sources and functions to leave out\n"
      "  AFL_CC, AFL_CXX     the compilers to run (default: the clang in %s, or gcc)\n"
      "  AFL_QUIET           do not name the variables of AFL++ that are ignored\n"
      "  AFL_PATH            the folder of Beagle's pass and runtime (default: ../lib/beagle)\n"
      "\n"
      "'clang --help' lists the options.\n",
      printable(name).c_str(), describe_settings().c_str(), clang_folder());
}

/// AFL_PATH often points at another fuzzer's files, so it counts only if ours are there.
fs::path support_folder() {
  const fs::path beside = executable_directory().parent_path() / "lib" / "beagle";
  const char* chosen = variable("AFL_PATH");
  for (const fs::path& folder : {chosen != nullptr ? fs::absolute(chosen) : beside, beside}) {
    if (::access((folder / kPassFile).c_str(), R_OK) == 0) return folder;
  }
  throw UserError{
      {.problem = "Cannot find " + quote((beside / kPassFile).string()) + ".",
       .cause = "The command was probably copied without Beagle's lib folder.",
       .remedy = "Keep bin and lib together, or set AFL_PATH to the folder that holds the file."}};
}

/// Another wrapper that reads AFL_CC, or a ccache link, can lead back here for ever.
void refuse_to_nest() {
  constexpr const char* kMark = "__BEAGLE_IN_WRAPPER";
  if (variable(kMark) != nullptr) {
    throw UserError{{.problem = "The compiler that this wrapper ran has run the wrapper again.",
                     .cause = "AFL_CC or AFL_CXX probably names another wrapper.",
                     .remedy = "Unset it, or set it to the full path of clang."}};
  }
  check(::setenv(kMark, "1", 1), "set the compiler's environment");
}

void hand_lists_to_pass(Compiler compiler) {
  const std::string rules = selection_from_environment();
  if (rules.empty()) return;
  if (compiler.gcc) {
    throw UserError{{.problem = "afl-gcc cannot follow an allow or deny list.",
                     .cause = "GCC instruments all of a source file or none of it.",
                     .remedy = "Use afl-cc, or compile the files to leave out with AFL_NOOPT=1."}};
  }
  check(::setenv(wire::kSelectionVariable, inherited_file(rules).c_str(), 1),
        "set the compiler's environment");
}

/// Speaks when a program or a shared library is linked, which is once for each, and not for every source
/// file.
void name_ignored_variables(const std::string& name, const Invocation& invocation) {
  const bool links = invocation.product == Product::kExecutable || invocation.product == Product::kLibrary;
  if (!links || variable("AFL_QUIET") != nullptr) return;
  std::string list;
  for (const std::string& ignored : ignored_variables())
    list += (list.empty() ? "" : ", ") + printable(ignored);
  if (list.empty() || is_probe(invocation.arguments)) return;
  std::fprintf(stderr, "%s: ignoring %s, which Beagle does not have. AFL_QUIET=1 hides this line.\n",
               printable(name).c_str(), list.c_str());
}

/// Sees to it that the product says how it was made, for its checking builds.
void record(Compiler compiler, const Invocation& invocation, const Settings& settings, Arguments& arguments) {
  if (invocation.compiles) {
    const Arguments flags = checking::prepare_recorder(compiler, invocation, settings, support_folder());
    arguments.insert(arguments.begin(), flags.begin(), flags.end());
  }
  const bool links = invocation.product == Product::kExecutable || invocation.product == Product::kLibrary;
  if (links && !invocation.relocatable) checking::record_link_afterwards(compiler, invocation);
}

/// Returns only if the arguments are too long for the kernel.
void try_to_become(const fs::path& compiler, const Arguments& arguments) {
  std::vector<const char*> words{compiler.c_str()};
  for (const std::string& argument : arguments) words.push_back(argument.c_str());
  words.push_back(nullptr);
  ::execv(compiler.c_str(), const_cast<char**>(words.data()));
  if (errno != E2BIG) throw system_failure("run " + quote(compiler.string()));
}

int run(const std::string& name, Arguments arguments) {
  if (arguments.empty() || arguments == Arguments{"--help"} || arguments == Arguments{"-h"}) {
    print_help(name);
    return arguments.empty() ? 1 : 0;
  }
  if (arguments.front() == wire::kCheckingBuildsOption)
    return checking::make_checking_builds({arguments.begin() + 1, arguments.end()}, support_folder());
  refuse_to_nest();
  Settings settings = settings_from_environment();
  const Compiler compiler = compiler_named(name);
  settings.lacks_ubsan_runtime = settings.ubsan && !compiler.gcc && !clang_has_ubsan_runtime();
  const fs::path program = find_compiler(compiler);
  if (!settings.plain) {
    const Invocation invocation = classify(expand_response_files(arguments));
    if (invocation.compiles && !invocation.foreign) {
      check_compiler(compiler, program);
      hand_lists_to_pass(compiler);
    }
    name_ignored_variables(name, invocation);
    arguments = compiler_arguments(compiler, invocation, settings, support_folder());
    if (!compiler.gcc && !invocation.foreign) record(compiler, invocation, settings, arguments);
  }
  try_to_become(program, arguments);
  try_to_become(program, {'@' + inherited_file(join_response_file(arguments))});
  throw system_failure("run " + quote(program.string()), E2BIG);
}

}  // namespace
}  // namespace beagle::wrapper

int main(int argc, char** argv) {
  const std::string name = std::filesystem::path{argv[0]}.filename();
  try {
    return beagle::wrapper::run(name, {argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", beagle::printable(name).c_str(), error.what());
    return 1;
  }
}
