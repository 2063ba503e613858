#include "engine/execution/launch.h"

#include <unistd.h>

#include <algorithm>
#include <string_view>

#include "engine/execution/sanitizer_options.h"

namespace beagle {
namespace {

constexpr std::string_view kPlaceholder = "@@";

void set(Environment& variables, std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals != std::string_view::npos)
    variables[std::string{assignment.substr(0, equals)}] = assignment.substr(equals + 1);
}

std::vector<std::string> target_environment(const TargetOptions& options,
                                            const std::filesystem::path& program) {
  Environment variables;
  for (char** entry = environ; *entry != nullptr; ++entry) set(variables, *entry);
  for (const std::string& addition : options.environment) set(variables, addition);
  // Symbols are then resolved once, and not in every run.
  if (!variables.contains("LD_BIND_LAZY")) variables["LD_BIND_NOW"] = "1";
  set_sanitizer_options(variables, options, program);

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
  Launch launch{program, options.command, target_environment(options, program), options.memory_limit};
  for (std::size_t index = 1; index < launch.arguments.size(); ++index) {
    std::string& argument = launch.arguments[index];
    const std::size_t at = argument.find(kPlaceholder);
    if (at != std::string::npos) argument.replace(at, kPlaceholder.size(), input.string());
  }
  return launch;
}

}  // namespace beagle
