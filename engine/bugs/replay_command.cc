#include "engine/bugs/replay_command.h"

#include <csignal>

#include "base/coprocess.h"
#include "base/text.h"
#include "engine/bugs/replayer.h"
#include "engine/execution/process/network.h"
#include "engine/execution/qemu/emulator.h"
#include "engine/execution/sanitizers/sanitizer_options.h"
#include "engine/storage/test_files.h"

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

Symptom symptom_of(const Fault& fault) {
  const auto reports = [&](const char* text) {
    return fault.sanitizer_report.find(text) != std::string::npos;
  };
  if (fault.kind == kLeak) return Symptom::kLeak;
  if (fault.kind == kHugeAllocation) return Symptom::kHugeAllocation;
  if (reports(": runtime error: ")) return Symptom::kUndefinedBehaviour;
  if (fault.signal == SIGSEGV || fault.kind == kStackOverflow || reports("Sanitizer: SEGV"))
    return Symptom::kSegv;
  if (fault.signal == SIGBUS || reports("Sanitizer: BUS")) return Symptom::kBus;
  if (fault.signal == SIGFPE || reports("Sanitizer: FPE")) return Symptom::kFpe;
  if (fault.sanitizer_report.empty()) return fault.signal == SIGABRT ? Symptom::kAbort : Symptom::kOther;
  return fault.output.find("Sanitizer failed to allocate") != std::string::npos
             ? Symptom::kReportAfterFailedAllocation
             : Symptom::kReport;
}

std::string command_line(const TargetOptions& fuzzed, const std::filesystem::path& input,
                         bool fixed_addresses) {
  TargetOptions target = run_alone(fuzzed);
  std::ranges::move(network_variables(target, true), std::back_inserter(target.environment));
  std::string line = target.environment.empty() ? "" : "env ";
  for (const std::string& assignment : target.environment) line += pasteable(assignment) + " ";
  line += (fixed_addresses ? "setarch -R " : "") + program_words(target);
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

}  // namespace

std::string pasteable(std::string_view word) {
  if (printable(word) == word) return shell_word(word);
  std::string escaped;
  for (const char c : word) escaped += c == '\\' || c == '\'' ? std::string{'\\', c} : std::string{c};
  return "$'" + printable(escaped) + "'";
}

std::string replay_command(const TargetOptions& fuzzed, const std::filesystem::path& input) {
  TargetOptions target = fuzzed;
  const OptionWords options = options_of(with_stored_options(input, {}));
  target.command.insert(target.command.begin() + 1, options.begin(), options.end());
  return command_line(target, input, false);
}

std::string replay_command(const TargetOptions& target, const std::filesystem::path& input,
                           const Fault& fault, bool fixed_addresses) {
  const Environment users = users_sanitizer_options(target);
  const SanitizedBuild build = SanitizedBuild::of(find_program(target.command.front()).value_or(""));
  const std::string log = fault.silenced ? "beagle-sanitizer-log" : "";
  TargetOptions shown = target;
  std::erase_if(shown.environment,
                [&](const std::string& text) { return users.contains(text.substr(0, text.find('='))); });
  for (const auto& [name, value] : showing_options(build, users, symptom_of(fault), log))
    shown.environment.push_back(std::string{name}.append("=").append(value));
  std::string line = command_line(shown, input, fixed_addresses);
  if (log.empty()) return line;
  return "(" + line + "; ending=$?; cat " + log + ".* >&2; rm " + log + ".*; exit $ending)";
}

}  // namespace beagle
