#include "engine/bugs/invocation.h"

#include <algorithm>

#include "engine/execution/process/target_file.h"

namespace beagle {

namespace fs = std::filesystem;

Invocation Invocation::here(TargetOptions target) {
  std::error_code error;
  Invocation invocation{std::move(target), fs::current_path(error), our_variables()};
  // Another shell has another PATH.
  if (std::string& name = invocation.target.command.at(0); name.find('/') == std::string::npos) {
    if (find_program(name)) name = invocation.program();
  }
  return invocation;
}

fs::path Invocation::program() const {
  const std::string& name = target.command.at(0);
  const fs::path path =
      name.find('/') == std::string::npos ? find_program(name).value_or(name) : fs::path{name};
  std::error_code error;
  // A folder that has been moved is most often the one that we are in.
  return ((fs::is_directory(directory, error) ? directory : fs::current_path(error)) / path)
      .lexically_normal();
}

void replace_program(Invocation& invocation, const fs::path& program) {
  if (invocation.program() == program) return;
  std::vector<std::string> command = invocation.target.command;
  command.front() = program;
  std::error_code error;
  if (fs::is_regular_file(program, error)) replace_command(invocation.target, command);
  invocation.target.command = command;
  if (invocation.target.memory_limit && sanitizers_of(program).reserve_address_space())
    invocation.target.memory_limit.reset();
}

Json to_json(const Invocation& invocation) {
  const TargetOptions& target = invocation.target;
  const CheckingOptions& checking = invocation.checking;
  return Json::object(
      {{"command", Json::strings(target.command)},
       {"directory", invocation.directory.native()},
       {"environment", Json::strings(target.environment)},
       {"qemu", target.emulated},
       {"sandbox", target.sandbox},
       {"fuzz_options", target.fuzz_options},
       {"network", target.network ? Json{*target.network} : Json{}},
       {"input_file", target.input_file ? Json{target.input_file->native()} : Json{}},
       {"memory_limit", target.memory_limit ? Json{*target.memory_limit} : Json{}},
       {"resident_limit", target.resident_limit},
       {"crash_exit_code", target.crash_exit_code ? Json{*target.crash_exit_code & 0xff} : Json{}},
       {"hang_limit", invocation.hang_limit.count()},
       {"detect_leaks", invocation.detect_leaks},
       {"build", to_json(invocation.build)},
       {"needs_fixed_addresses", invocation.needs.fixed_addresses},
       {"needs_input_in_memory", invocation.needs.input_in_memory},
       {"checking_build", Json::strings(invocation.through.names())},
       {"checking", Json::object({{"auto", checking.automatic},
                                  {"sanitizers", Json::strings(checking.named.names())},
                                  {"own_builds", Json::strings(checking.own_builds)}})}});
}

Invocation invocation_from_json(const Json& json) {
  constexpr std::uint64_t kLongestLimit = 1U << 30;
  Invocation invocation{
      .target = {.command = json["command"].texts(), .environment = json["environment"].texts()},
      .directory = json["directory"].text(),
      .detect_leaks = json["detect_leaks"].number() != 0,
      .build = likeness_from_json(json["build"]),
      .through = sanitizers_from_json(json["checking_build"]),
      .checking = {json["checking"]["auto"].number() != 0,
                   sanitizers_from_json(json["checking"]["sanitizers"]),
                   json["checking"]["own_builds"].texts()},
      .needs = {json["needs_fixed_addresses"].number() != 0, json["needs_input_in_memory"].number() != 0}};
  TargetOptions& target = invocation.target;
  target.emulated = json["qemu"].number() != 0;
  target.fuzz_options = json["fuzz_options"].number() != 0;
  if (const Json& port = json["network"]; !port.null()) target.network = port.text();
  target.sandbox = target.fuzz_options || target.network || json["sandbox"].number() != 0;
  if (const Json& path = json["input_file"]; !path.null()) target.input_file = path.text();
  if (const Json& limit = json["memory_limit"]; !limit.null()) target.memory_limit = limit.number();
  if (const Json& limit = json["resident_limit"]; !limit.null()) target.resident_limit = limit.number();
  if (const Json& code = json["crash_exit_code"]; !code.null())
    target.crash_exit_code = static_cast<int>(code.number());
  if (const std::uint64_t limit = json["hang_limit"].number(); limit != 0)
    invocation.hang_limit = std::chrono::milliseconds{std::min(limit, kLongestLimit)};
  return invocation;
}

bool steers_runtime(const std::string& assignment) {
  constexpr std::string_view kStarts[] = {"LD_LIBRARY_PATH=", "LD_PRELOAD=",
                                          "LD_BIND_",         "LANG=",
                                          "LANGUAGE=",        "LC_",
                                          "LOCPATH=",         "TZ=",
                                          "MALLOC_",          "GLIBC_TUNABLES=",
                                          "ASAN_OPTIONS=",    "LSAN_OPTIONS=",
                                          "MSAN_OPTIONS=",    "TSAN_OPTIONS=",
                                          "UBSAN_OPTIONS=",   "POSIXLY_CORRECT="};
  return std::ranges::any_of(kStarts, [&](std::string_view start) { return assignment.starts_with(start); });
}

}  // namespace beagle
