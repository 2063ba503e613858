#include "engine/execution/process/target_file.h"

#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <string_view>

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "base/text.h"
#include "base/wire/afl.h"
#include "base/wire/libfuzzer.h"
#include "base/wire/module.h"
#include "base/wire/protocol.h"
#include "engine/execution/sanitizers/sanitized_build.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

/// Whether the file holds `text` with its closing NUL.
bool holds(const Bytes& file, const char* text) {
  return ::memmem(file.data(), file.size(), text, std::strlen(text) + 1) != nullptr;
}

UserError unusable(const std::string& name, const Bytes& file) {
  if (as_text(file).starts_with("#!")) {
    return UserError{{.problem = quote(name) + " is a script, not an instrumented program.",
                      .cause = "Build systems such as libtool put a script in front of the real program.",
                      .remedy = "Name the program that it starts (look in '.libs/'), or configure with "
                                "--disable-shared."}};
  }
  return UserError{{.problem = quote(name) + " is not instrumented.",
                    .cause = "It was not built with afl-cc.",
                    .remedy = "Rebuild it from clean with CC=afl-cc CXX=afl-c++. Without its source, add -Q "
                              "to run it under QEMU."}};
}

void check_for_emulation(const TargetOptions& options, const TargetFile& file) {
  const std::string name = quote(options.command.front());
  if (!options.instrumented) {
    throw UserError{
        {.problem = "-Q and -n cannot be used together.",
         .cause = "-Q runs a program under QEMU to get its coverage, and -n does without coverage.",
         .remedy = "Leave out -n."}};
  }
  if (file.runtime == TargetFile::Runtime::kBeagle) {
    throw UserError{{.problem = name + " is instrumented, and -Q is for programs that are not.",
                     .cause = "It was built with afl-cc, so it runs much faster by itself.",
                     .remedy = "Leave out -Q."}};
  }
  if (file.sanitizers.reserve_address_space()) {
    throw UserError{
        {.problem = name + " cannot run under QEMU.",
         .cause = "Its sanitizer reserves terabytes of address space, and QEMU keeps a record of every page.",
         .remedy = "Use a build without the sanitizer, or build it with afl-cc and leave out -Q."}};
  }
}

TargetFile::Runtime runtime_in(const Bytes& file) {
  if (!as_text(file).starts_with("\177ELF")) return TargetFile::Runtime::kUnknown;
  if (holds(file, BEAGLE_RUNTIME_SIGNATURE)) return TargetFile::Runtime::kBeagle;
  // A program built by another release of Beagle speaks AFL's protocol too.
  return holds(file, wire::afl::kMapVariable) ? TargetFile::Runtime::kAfl : TargetFile::Runtime::kUnknown;
}

}  // namespace

Sanitizers sanitizers_of(const fs::path& program) { return SanitizedBuild::of(program).sanitizers; }

TargetFile inspect_target(const TargetOptions& options) {
  const std::string& name = options.command.at(0);
  const fs::path path = require_program(name);
  const Bytes bytes = read_file(path);
  const SanitizedBuild build = SanitizedBuild::of(path, bytes);
  TargetFile file{.path = path,
                  .runtime = runtime_in(bytes),
                  .persistent = options.force_persistent || holds(bytes, BEAGLE_PERSISTENT_SIGNATURE),
                  .deferred = options.force_deferred || holds(bytes, BEAGLE_DEFERRED_SIGNATURE),
                  .libfuzzer_harness = holds(bytes, "AFL_DRIVER_DONT_DEFER"),
                  .replaces_libfuzzer = holds(bytes, BEAGLE_LIBFUZZER_SIGNATURE),
                  .sanitizers = build.sanitizers};
  file.crash_exit_code = options.crash_exit_code      ? *options.crash_exit_code & 0xff
                         : build.exit_code_is_crash() ? build.exit_code()
                                                      : -1;
  if (options.emulated) {
    check_for_emulation(options, file);
    file.persistent = file.deferred = false;
  } else if (file.runtime == TargetFile::Runtime::kUnknown && options.instrumented &&
             !options.skip_binary_check) {
    throw unusable(name, bytes);
  }
  if (options.memory_limit && file.sanitizers.reserve_address_space()) {
    throw UserError{
        {.problem = quote(name) + " cannot start under a memory limit.",
         .cause = "Its sanitizer reserves terabytes of address space, and -m limits address space.",
         .remedy = "Leave out -m, or give '-m none'."}};
  }
  return file;
}

void replace_command(TargetOptions& target, const std::vector<std::string>& command) {
  target.command = command;
  if (!target.emulated) return;
  const TargetFile file = inspect_target({.command = command, .instrumented = false});
  target.emulated = file.runtime != TargetFile::Runtime::kBeagle && !file.sanitizers.reserve_address_space();
}

}  // namespace beagle
