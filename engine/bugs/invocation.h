#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "base/process.h"
#include "engine/bugs/program.h"
#include "engine/checking/options.h"
#include "engine/execution/executor.h"

namespace beagle {

/// A crash may take this many hang limits: it starts a whole process, and a sanitizer's report is slow.
inline constexpr int kCrashPatience = 5;

/// NAME=VALUE. Of two with one name, the later counts.
using Variables = std::vector<std::string>;

/// The ways in which Beagle runs a program and a shell does not, as far as a fault depends on them.
struct Needs {
  /// As for a fault that comes from what is left on the stack.
  bool fixed_addresses = false;
  /// There a seek can go further than on a disk.
  bool input_in_memory = false;
};

/// One build, and all that goes into running it. Every finding and every bug has its own.
struct Invocation {
  /// The command is empty if it is not known.
  TargetOptions target{};
  std::filesystem::path directory{};
  /// What the program gets besides target.environment. It may hold secrets, so to_json() leaves it out.
  /// Nothing if that was not recorded.
  std::optional<Variables> inherited{};
  std::chrono::milliseconds hang_limit{1000};
  bool detect_leaks = false;
  Likeness build{};
  /// Unless empty, what runs is not the program itself but its checking build with these sanitizers. So a
  /// rebuilt program brings a new one.
  Sanitizers through{};
  /// The campaign's.
  CheckingOptions checking{};
  /// Only a bug's command heeds these.
  Needs needs{};

  /// `target` as this process would run it now.
  [[nodiscard]] static Invocation here(TargetOptions target);

  [[nodiscard]] bool known() const { return !target.command.empty(); }
  /// Absolute. Needs known(); the file need not exist.
  [[nodiscard]] std::filesystem::path program() const;
};

/// Puts `program` in the place of the invocation's. Keeps the arguments and the folder, in which they may
/// name files.
void replace_program(Invocation& invocation, const std::filesystem::path& program);

/// For each program that a later build has taken over from, that build. Both are absolute paths.
using Successors = std::map<std::string, std::string>;

[[nodiscard]] Json to_json(const Invocation& invocation);
[[nodiscard]] Invocation invocation_from_json(const Json& json);

/// Whether the loader, the C library or a sanitizer reads it. Such a variable is no secret.
[[nodiscard]] bool steers_runtime(const std::string& assignment);

}  // namespace beagle
