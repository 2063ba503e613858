#include "engine/execution/launch.h"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <string_view>

namespace beagle {
namespace {

constexpr std::string_view kPlaceholder = "@@";

/// Nobody reads a report, so none is symbolised and no allocation records its stack. Leak checks would take
/// longer than the runs, and a fault is a crash without the sanitizer's help.
constexpr std::string_view kQuickSanitizer =
    "symbolize=0:malloc_context_size=0:allocator_may_return_null=1:handle_segv=0:handle_sigbus=0:"
    "handle_sigfpe=0:handle_sigill=0:handle_abort=0:detect_leaks=0";

using Environment = std::map<std::string, std::string>;

/// The last setting of a key counts, so the user's win over our defaults. A report must end in a signal.
void merge_options(std::string& options, std::string_view defaults) {
  options = std::string{defaults} + ":" + options + ":abort_on_error=1";
}

void set(Environment& variables, std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals != std::string_view::npos)
    variables[std::string{assignment.substr(0, equals)}] = assignment.substr(equals + 1);
}

std::vector<std::string> target_environment(const std::vector<std::string>& additions) {
  Environment variables;
  for (char** entry = environ; *entry != nullptr; ++entry) set(variables, *entry);
  for (const std::string& addition : additions) set(variables, addition);
  // Symbols are then resolved once, and not in every run.
  if (!variables.contains("LD_BIND_LAZY")) variables["LD_BIND_NOW"] = "1";
  merge_options(variables["ASAN_OPTIONS"], std::string{kQuickSanitizer} + ":detect_odr_violation=0");
  merge_options(variables["MSAN_OPTIONS"], kQuickSanitizer);
  // The other sanitizers read this one too, and last, so it must not undo what the user asked of them.
  merge_options(variables["UBSAN_OPTIONS"], "halt_on_error=1");

  std::vector<std::string> entries;
  entries.reserve(variables.size());
  for (const auto& [name, value] : variables) entries.push_back(std::string{name}.append("=").append(value));
  return entries;
}

}  // namespace

std::vector<std::string>::iterator Launch::find_variable(const std::string& name) {
  return std::ranges::find_if(environment,
                              [&](const std::string& text) { return text.starts_with(name + "="); });
}

bool has_placeholder(std::span<const std::string> words) {
  return std::ranges::any_of(
      words, [](const std::string& word) { return word.find(kPlaceholder) != std::string::npos; });
}

bool reads_stdin(const TargetOptions& options) {
  return !options.input_file && !has_placeholder(std::span{options.command}.subspan(1));
}

Launch make_launch(const TargetOptions& options, const std::filesystem::path& program,
                   const std::filesystem::path& input) {
  Launch launch{program, options.command, target_environment(options.environment), options.memory_limit};
  for (std::size_t index = 1; index < launch.arguments.size(); ++index) {
    std::string& argument = launch.arguments[index];
    const std::size_t at = argument.find(kPlaceholder);
    if (at != std::string::npos) argument.replace(at, kPlaceholder.size(), input.string());
  }
  return launch;
}

}  // namespace beagle
