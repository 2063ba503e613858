#include "engine/execution/process/launch.h"

#include <unistd.h>

#include <algorithm>
#include <sstream>
#include <string_view>
#include <utility>

#include "base/wire/libfuzzer.h"
#include "engine/execution/process/network.h"
#include "engine/execution/sanitizers/sanitizer_options.h"

namespace beagle {
namespace {

constexpr std::string_view kPlaceholder = "@@";

void set(Environment& variables, std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals != std::string_view::npos)
    variables[std::string{assignment.substr(0, equals)}] = assignment.substr(equals + 1);
}

Environment users_environment(const TargetOptions& options) {
  Environment variables;
  for (char** entry = environ; *entry != nullptr; ++entry) set(variables, *entry);
  for (const std::string& addition : options.environment) set(variables, addition);
  return variables;
}

void bind_early(Environment& variables) {
  if (!variables.contains("LD_BIND_LAZY")) variables["LD_BIND_NOW"] = "1";
}

/// A word with neither a dot nor a slash may be a command or a format, even if a file has its name.
std::string from_anywhere(const std::string& word) {
  std::error_code error;
  const bool is_path = word.find_first_of("./") != std::string::npos && std::filesystem::exists(word, error);
  return is_path ? std::filesystem::absolute(word).native() : word;
}

/// What the command names from our folder must still be found.
void move_to_scratch_folder(Launch& launch, Environment& variables, const std::filesystem::path& scratch) {
  launch.program = std::filesystem::absolute(launch.program);
  for (std::string& word : std::span{launch.arguments}.subspan(1)) {
    const std::size_t value = word.starts_with('-') ? word.find('=') + 1 : 0;
    word = word.substr(0, value) + from_anywhere(word.substr(value));
  }
  for (const char* name : {"LD_LIBRARY_PATH", "LD_PRELOAD"}) {
    if (!variables.contains(name)) continue;
    std::istringstream list{std::exchange(variables[name], {})};
    for (std::string path; std::getline(list, path, ':');) {
      const bool is_folder = name == std::string_view{"LD_LIBRARY_PATH"} && !path.empty() && path[0] != '$';
      variables[name]
          .append(is_folder ? std::filesystem::absolute(path).native() : from_anywhere(path))
          .append(list.eof() ? "" : ":");
    }
  }
  variables["TMPDIR"] = variables["PWD"] = scratch;
}

Launch launch_with(Environment variables, const TargetOptions& options, const std::filesystem::path& program,
                   const InputFile& input) {
  set_sanitizer_options(variables, options, program);
  Launch launch{program,        options.command, {}, options.memory_limit, options.random_addresses,
                input.sandbox()};
  if (launch.sandbox) move_to_scratch_folder(launch, variables, launch.sandbox->scratch);
  for (const auto& [name, value] : variables)
    launch.environment.push_back(std::string{name}.append("=").append(value));
  for (std::size_t index = 1; index < launch.arguments.size(); ++index) {
    std::string& argument = launch.arguments[index];
    const std::size_t at = argument.find(kPlaceholder);
    if (at != std::string::npos) argument.replace(at, kPlaceholder.size(), input.path().string());
  }
  return launch;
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
                   const InputFile& input) {
  Environment variables = users_environment(options);
  for (const std::string& assignment : network_variables(options, true)) set(variables, assignment);
  variables.erase("AFL_DRIVER_CLOSE_FD_MASK");
  variables.erase("AFL_DRIVER_STDERR_DUPLICATE_FILENAME");
  variables[wire::libfuzzer::kVariable] = wire::libfuzzer::kForTriage;
  // Under QEMU a crash is known by its last block, which would be the stub that calls the resolver.
  if (options.emulated) bind_early(variables);
  return launch_with(std::move(variables), options, program, input);
}

Launch make_fuzzing_launch(const TargetOptions& options, const std::filesystem::path& program,
                           const InputFile& input, Binding binding) {
  Environment variables = users_environment(options);
  for (const std::string& assignment : network_variables(options, false)) set(variables, assignment);
  if (binding == Binding::kEarly) bind_early(variables);
  return launch_with(std::move(variables), options, program, input);
}

std::optional<std::string> users_variable(const TargetOptions& options, const std::string& name) {
  const Environment variables = users_environment(options);
  const auto found = variables.find(name);
  return found != variables.end() ? std::optional{found->second} : std::nullopt;
}

}  // namespace beagle
