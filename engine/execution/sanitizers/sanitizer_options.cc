// The last setting of a key counts. A runtime reads its own variable first, then that of each sanitizer that
// it contains, and most keys are common to all. So a default goes only where it cannot undo a setting of the
// user's, and what is forced goes at the end of every variable. All five are always set, since a wrapper or a
// library may bring any sanitizer.

#include "engine/execution/sanitizers/sanitizer_options.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "base/text.h"
#include "base/wire/checking.h"
#include "engine/execution/sanitizers/sanitizer_settings.h"

namespace beagle {
namespace {

using Settings = SanitizerSettings;

struct Variable {
  const char* name;
  Sanitizer owner;
};

/// In the order in which they are read.
constexpr Variable kVariables[] = {{"ASAN_OPTIONS", Sanitizer::kAddress},
                                   {"MSAN_OPTIONS", Sanitizer::kMemory},
                                   {"TSAN_OPTIONS", Sanitizer::kThread},
                                   {"LSAN_OPTIONS", Sanitizer::kLeak},
                                   {"UBSAN_OPTIONS", Sanitizer::kUndefined}};

bool reads(const SanitizedBuild& build, const Variable& variable) {
  const Sanitizers& has = build.sanitizers;
  if (has.empty() || has.has(variable.owner)) return true;
  if (variable.owner == Sanitizer::kLeak) return has.has(Sanitizer::kAddress);
  return variable.owner == Sanitizer::kUndefined && !has.has(Sanitizer::kLeak);
}

std::string text_of(const Environment& users, const Variable& variable) {
  const auto entry = users.find(variable.name);
  return entry == users.end() ? "" : entry->second;
}

bool is_off(std::string_view value) { return value == "0" || value == "no" || value == "false"; }

void add(Settings& settings, const Settings& more) {
  settings.insert(settings.end(), more.begin(), more.end());
}

/// What the user has asked of one build.
class Wishes {
 public:
  Wishes(const SanitizedBuild& build, const Environment& users) : build_{build} {
    for (const Variable& variable : kVariables) {
      if (reads(build, variable)) add(settings_, parse_sanitizer_settings(text_of(users, variable)));
    }
  }

  [[nodiscard]] const Settings& all() const { return settings_; }

  [[nodiscard]] std::optional<bool> on(std::string_view key) const {
    const auto last = std::find_if(settings_.rbegin(), settings_.rend(),
                                   [&](const SanitizerSetting& setting) { return setting.key == key; });
    return last == settings_.rend() ? std::nullopt : std::optional{!is_off(last->value)};
  }

  /// They match by name, so the sanitizer has to symbolise.
  [[nodiscard]] bool suppressions() const {
    return build_.has_suppressions || std::ranges::any_of(settings_, [](const SanitizerSetting& setting) {
             return setting.key == "suppressions" && !setting.value.empty();
           });
  }

  [[nodiscard]] bool leaks_at_exit() const {
    return on("detect_leaks").value_or(build_.sanitizers.has(Sanitizer::kLeak));
  }
  [[nodiscard]] bool leaks() const {
    return on("detect_leaks").value_or(build_.checks_leaks || leaks_at_exit());
  }

  /// Whether the sanitizer is to refuse the program's handlers, which could hide a crash.
  [[nodiscard]] bool guard_abort() const {
    return !build_.sanitizers.empty() && !on("allow_user_segv_handler").value_or(false);
  }
  [[nodiscard]] bool guard_faults() const { return guard_abort() && !build_.protects_pages; }

 private:
  const SanitizedBuild& build_;
  Settings settings_;
};

Settings fault_handling(const char* mode) {
  return {{"handle_segv", mode}, {"handle_sigbus", mode}, {"handle_sigfpe", mode}};
}

SanitizerSetting halting(const SanitizedBuild& build) {
  return {"halt_on_error", build.recovers ? "0" : "1"};
}

Settings forced_always(const SanitizedBuild& build, const Wishes& wishes) {
  return {halting(build),
          {"report_bugs", "1"},
          {"abort_on_error", "1"},
          // With 0, LeakSanitizer does not stop at all.
          {"exitcode", std::to_string(build.exit_code())},
          // A sanitizer that handles SIGABRT gives it its default action before it aborts.
          {"handle_abort", wishes.guard_abort() ? "2" : "1"},
          {"handle_sigill", "0"},
          {"handle_sigtrap", "0"},
          {"sleep_before_dying", "0"},
          {"symbolize", wishes.suppressions() ? "1" : "0"},
          // It would lower the limit from 1, which alone stops a core that is piped to a handler.
          {"disable_coredump", "0"}};
}

/// LeakSanitizer passes over a block whose stack was not recorded.
Settings leak_checks(bool at_exit) {
  return {{"detect_leaks", "1"}, {"leak_check_at_exit", at_exit ? "1" : "0"}, {"malloc_context_size", "30"}};
}

Settings defaults_of(Sanitizer owner) {
  if (owner == Sanitizer::kUndefined) return {};
  Settings defaults{{"allocator_may_return_null", "1"}};
  if (owner == Sanitizer::kAddress) add(defaults, {{"detect_leaks", "0"}, {"detect_odr_violation", "0"}});
  if (owner == Sanitizer::kAddress || owner == Sanitizer::kMemory)
    add(defaults, {{"malloc_context_size", "0"}, {"max_allocation_size_mb", BEAGLE_LARGEST_ALLOCATION_MB}});
  if (owner == Sanitizer::kThread) add(defaults, {{"atexit_sleep_ms", "0"}});
  return defaults;
}

/// The defaults that `dropped` names are left to the sanitizers.
Environment merged(const Environment& users, const Wishes& wishes, const Settings& forced,
                   std::initializer_list<std::string_view> dropped = {}) {
  Environment variables;
  for (const Variable& variable : kVariables) {
    Settings defaults = defaults_of(variable.owner);
    std::erase_if(defaults, [&](const SanitizerSetting& setting) {
      return wishes.on(setting.key).has_value() || std::ranges::count(dropped, setting.key) > 0;
    });
    // The user's text stays as it is, so that the sanitizer names any mistake in it.
    variables[variable.name] = to_text(defaults) + ":" + text_of(users, variable) + ":" + to_text(forced);
  }
  return variables;
}

/// Whether it would keep a report from the terminal, or let the program run on or succeed after it.
bool hides_reports(const SanitizerSetting& setting) {
  const auto& [key, value] = setting;
  if (key == "log_path") return value != "stderr";
  if (key == "keep_going" || key == "sleep_before_dying") return !is_off(value);
  return (key == "halt_on_error" || key == "exitcode" || key == "report_bugs") && is_off(value);
}

Settings needed_to_show(const SanitizedBuild& build, const Wishes& wishes, Symptom symptom) {
  Settings needed;
  if (build.has_options) needed = {{"log_path", "stderr"}, halting(build), {"exitcode", "1"}};
  // It would stop at an earlier fault than the one to be shown.
  if (build.recovers && wishes.on("halt_on_error") == true) add(needed, {halting(build)});
  if (wishes.suppressions() && (build.has_options || wishes.on("symbolize") == false))
    add(needed, {{"symbolize", "1"}});
  switch (symptom) {
    case Symptom::kLeak:
      if (build.has_options || wishes.on("detect_leaks") == false ||
          wishes.on("leak_check_at_exit") == false || wishes.on("malloc_context_size")) {
        add(needed, leak_checks(true));
      }
      return needed;
    case Symptom::kUndefinedBehaviour:
      if (!build.recovers)
        add(needed, {halting(build), {"print_stacktrace", "1"}, {"report_error_type", "1"}});
      return needed;
    case Symptom::kHugeAllocation:
      if (!build.recovers && !wishes.on("max_allocation_size_mb"))
        add(needed, {{"max_allocation_size_mb", BEAGLE_LARGEST_ALLOCATION_MB}});
      if (wishes.on("allocator_may_return_null") == true) add(needed, {{"allocator_may_return_null", "0"}});
      return needed;
    case Symptom::kReportAfterFailedAllocation:
      if (!wishes.on("max_allocation_size_mb"))
        add(needed, {{"max_allocation_size_mb", BEAGLE_LARGEST_ALLOCATION_MB}});
      break;
    case Symptom::kReport:
      if (build.sanitizers.has(Sanitizer::kThread)) add(needed, {halting(build)});
      return needed;
    case Symptom::kSegv:
    case Symptom::kBus:
    case Symptom::kFpe:
      if (wishes.guard_faults())
        needed.push_back(fault_handling("2").at(static_cast<std::size_t>(symptom) -
                                                static_cast<std::size_t>(Symptom::kSegv)));
      break;
    case Symptom::kAbort:
      if (wishes.guard_abort()) add(needed, {{"handle_abort", "2"}});
      break;
    default:
      break;
  }
  if (build.sanitizers.reserve_address_space() && !wishes.on("allocator_may_return_null"))
    add(needed, {{"allocator_may_return_null", "1"}});
  return needed;
}

/// Every runtime of the build reads it, or at least the one that reports such a fault.
Sanitizer speaker(const SanitizedBuild& build, Symptom symptom) {
  if (symptom == Symptom::kUndefinedBehaviour) return Sanitizer::kUndefined;
  const auto* const first =
      std::ranges::find_if(kVariables, [&](const Variable& v) { return reads(build, v); });
  return first->owner;
}

}  // namespace

Environment users_sanitizer_options(const TargetOptions& options) {
  Environment users;
  for (const Variable& variable : kVariables) {
    if (const char* const value = std::getenv(variable.name)) users[variable.name] = value;
    const std::string start = std::string{variable.name} + "=";
    for (const std::string& assignment : options.environment) {
      if (assignment.starts_with(start)) users[variable.name] = assignment.substr(start.size());
    }
  }
  return users;
}

Environment fuzzing_options(const SanitizedBuild& build, const Environment& users,
                            const std::optional<std::filesystem::path>& log) {
  const Wishes wishes{build, users};
  Settings forced = forced_always(build, wishes);
  add(forced, {{"log_path", log.value_or("stderr")}, {"print_stacktrace", "0"}});
  add(forced, fault_handling(wishes.guard_faults() && build.restores_signals ? "2" : "0"));
  if (!log) {
    if (wishes.leaks()) add(forced, leak_checks(wishes.leaks_at_exit() && !build.recovers));
    return merged(users, wishes, forced);
  }
  // A race is known only from the end of its run.
  if (!build.sanitizers.has(Sanitizer::kThread))
    std::erase_if(forced, [](const SanitizerSetting& setting) { return setting.key == "halt_on_error"; });
  if (!build.checks_leaks) add(forced, {{"detect_leaks", "0"}, {"malloc_context_size", "0"}});
  return merged(users, wishes, forced, {"allocator_may_return_null", "max_allocation_size_mb"});
}

Environment replay_options(const SanitizedBuild& build, const Environment& users, const ReplayNeeds& needs) {
  const Wishes wishes{build, users};
  Settings forced = forced_always(build, wishes);
  // Triage symbolises by itself. A function and line only tell inlined calls from recursion.
  add(forced, {{"stack_trace_format", wishes.suppressions() ? "    #%n %p (%m+%o) %f %l" : "DEFAULT"},
               {"log_path", needs.log_path},
               {"color", "never"},
               {"strip_path_prefix", ""},
               {"print_summary", "1"},
               {"print_stacktrace", "1"},
               {"report_error_type", "1"},
               {"malloc_context_size", "30"},
               // The stack printer is preloaded.
               {"verify_asan_link_order", "0"}});
  add(forced, fault_handling(wishes.guard_faults() ? "2" : "1"));
  if (needs.detect_leaks || wishes.leaks())
    add(forced, leak_checks(needs.detect_leaks || (wishes.leaks_at_exit() && !build.recovers)));
  return merged(users, wishes, forced);
}

Environment showing_options(const SanitizedBuild& build, const Environment& users, Symptom symptom,
                            const std::string& log_path) {
  const Wishes wishes{build, users};
  const bool reported = symptom <= Symptom::kUndefinedBehaviour;
  Settings needed =
      reported || !build.sanitizers.empty() ? needed_to_show(build, wishes, symptom) : Settings{};
  if (!log_path.empty()) add(needed, {{"log_path", log_path}});
  const auto overruled = [&](const SanitizerSetting& setting) {
    return hides_reports(setting) || std::ranges::count(needed, setting.key, &SanitizerSetting::key) > 0;
  };
  Environment variables;
  for (const Variable& variable : kVariables) {
    if (!reads(build, variable)) continue;
    Settings settings = parse_sanitizer_settings(text_of(users, variable));
    std::erase_if(settings, overruled);
    if (variable.owner == speaker(build, symptom)) add(settings, needed);
    if (!settings.empty()) variables[variable.name] = to_text(settings);
  }
  return variables;
}

void set_sanitizer_options(Environment& variables, const TargetOptions& options,
                           const std::filesystem::path& program) {
  for (auto& [name, value] :
       fuzzing_options(SanitizedBuild::of(program), users_sanitizer_options(options), options.sanitizer_log))
    variables[name] = std::move(value);
}

std::vector<std::string> sanitizer_notices(const TargetOptions& options,
                                           const std::filesystem::path& program) {
  const SanitizedBuild build = SanitizedBuild::of(program);
  if (build.sanitizers.empty()) return {};
  const Wishes wishes{build, users_sanitizer_options(options)};
  std::string overridden;
  for (const SanitizerSetting& setting : wishes.all()) {
    const bool names = setting.key == "symbolize" && is_off(setting.value) && wishes.suppressions();
    const bool handlers = is_off(setting.value) && ((setting.key == "handle_segv" && wishes.guard_faults()) ||
                                                    (setting.key == "handle_abort" && wishes.guard_abort()));
    const std::string text = quote(to_text({setting}));
    if ((hides_reports(setting) || names || handlers) && overridden.find(text) == std::string::npos)
      overridden.append(overridden.empty() ? "" : ", ").append(text);
  }

  std::vector<std::string> notices;
  if (!overridden.empty()) {
    notices.push_back(
        "Overriding " + overridden +
        " in your sanitizer options, so that each fault ends its run and its report can be read.");
  }
  if ((build.sanitizers.has(Sanitizer::kLeak) || build.checks_leaks) && !wishes.leaks())
    notices.emplace_back(
        "This build checks for leaks, but 'detect_leaks=0' in your sanitizer options turns that off.");
  if (build.sanitizers.has(Sanitizer::kAddress) && wishes.leaks_at_exit()) {
    notices.emplace_back(
        "'detect_leaks=1' in your sanitizer options makes every exit slow. --detect-leaks checks only the "
        "queue.");
  }
  if (wishes.suppressions() && !build.restores_signals) {
    notices.emplace_back(
        "Suppressions make each run with a report slow, as it has to start a symbolizer. A build by this "
        "afl-cc starts only one.");
  }
  return notices;
}

}  // namespace beagle
