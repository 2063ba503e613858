#include "llvm_mode/driver/command_line.h"

#include <sys/stat.h>
#include <unistd.h>

#include "llvm_mode/driver/output.h"

namespace fuzzer::driver {
namespace {

using wire::libfuzzer::Word;

[[noreturn]] void print_help(const char* program) {
  say("Usage:\n\n"
      "  %s [-flag=value]... [FOLDER]...   fuzzes, and adds its finds to the first folder\n"
      "  %s [-flag=value]... FILE...       only runs those inputs\n\n"
      "This is Beagle, with libFuzzer's command line. Flags, and their defaults:\n",
      program, program);
  const wire::libfuzzer::Flags usual;
  for (const wire::libfuzzer::Flag& flag : wire::libfuzzer::kFlags) {
    if (flag.text != nullptr) {
      say(" %-22s%6s  %s\n", flag.name, "", flag.help);
    } else {
      say(" %-22s%6ld  %s\n", flag.name, usual.*flag.number, flag.help);
    }
  }
  say("\nlibFuzzer's other flags are ignored, with a warning. Words that start with '--' are for the "
      "harness.\n");
  ::_exit(0);
}

}  // namespace

bool is_folder(const char* path) {
  struct stat status {};
  return ::stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

CommandLine::CommandLine(int argc, char** argv) : word_count{argc}, words{argv} {
  for (int index = 1; index < argc; ++index) {
    const Word word = read_word(argv[index], flags);
    input_count += word == Word::kInput ? 1 : 0;
    has_fuzzing_flag |= word == Word::kFuzzingFlag || word == Word::kBadNumber;
    has_limit |= word == Word::kLimit;
  }
}

void CommandLine::check(bool as_libfuzzer) const {
  if (flags.help != 0) print_help(words[0]);
  for_each([&](const char* text, Word word) {
    if (word == Word::kUnknownFlag)
      say("WARNING: unrecognized flag '%s'; use -help=1 to list all flags\n", Printable{text}.text);
    if (word == Word::kIgnoredFlag)
      say("WARNING: ignoring '%s', which Beagle does not have\n", Printable{text}.text);
    if (word == Word::kForHarness && as_libfuzzer && std::strcmp(text, "--") != 0 &&
        flags.ignore_remaining_args == 0) {
      say("INFO: '%s' starts with '--', and so is left to the harness\n", Printable{text}.text);
    }
    if (word != Word::kBadNumber) return;
    say("ERROR: Cannot read '%s'. That flag takes a whole number; -help=1 says what it means.\n",
        Printable{text}.text);
    ::_exit(1);
  });
}

bool CommandLine::needs_engine() const {
  bool only_files = input_count > 0;
  for_each([&](const char* text, Word word) {
    const bool is_stdin = std::strcmp(text, "-") == 0;
    if (word == Word::kInput && !is_stdin) only_files &= ::access(text, F_OK) == 0 && !is_folder(text);
  });
  return !only_files || (flags.merge | flags.minimize_crash | flags.cleanse_crash) != 0;
}

}  // namespace fuzzer::driver
