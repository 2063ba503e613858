#include "engine/triage/replay_command.h"

#include "base/coprocess.h"
#include "base/text.h"
#include "engine/execution/emulator.h"

namespace beagle {
namespace {

/// QEMU does not search PATH for its guest.
std::string program_words(const TargetOptions& target) {
  const std::string& name = target.command.front();
  if (!target.emulated) return pasteable(name);
  const std::filesystem::path program =
      name.find('/') == std::string::npos ? find_program(name).value_or(name) : std::filesystem::path{name};
  return pasteable(find_qemu(GuestFile::read(program)).filename().native()) + " " +
         pasteable(program.native());
}

}  // namespace

std::string pasteable(std::string_view word) {
  if (printable(word) == word) return shell_word(word);
  std::string escaped;
  for (const char c : word) escaped += c == '\\' || c == '\'' ? std::string{'\\', c} : std::string{c};
  return "$'" + printable(escaped) + "'";
}

std::string replay_command(const TargetOptions& target, const std::filesystem::path& input) {
  std::string line = target.environment.empty() ? "" : "env ";
  for (const std::string& assignment : target.environment) line += pasteable(assignment) + " ";
  line += program_words(target);
  bool named = false;
  for (std::string word : std::span{target.command}.subspan(1)) {
    if (const std::size_t place = word.find("@@"); place != std::string::npos) {
      word.replace(place, 2, target.input_file.value_or(input));
      named = true;
    }
    line += " " + pasteable(word);
  }
  if (target.input_file) {
    line = "cp " + pasteable(input.native()) + " " + pasteable(target.input_file->native()) + " && " + line;
  } else if (!named) {
    line += " < " + pasteable(input.native());
  }
  if (!target.memory_limit || target.emulated) return line;  // QEMU itself would not fit.
  return "(ulimit -v " + std::to_string(*target.memory_limit >> 10) + " && " + line + ")";
}

std::string replay_command(const TargetOptions& target, const std::filesystem::path& input, const Fault&) {
  return replay_command(target, input);
}

}  // namespace beagle
