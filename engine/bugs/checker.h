#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/bugs/laboratory.h"

namespace beagle {

/// A fault, with the invocation that showed it.
struct Sighting {
  Fault fault;
  Invocation invocation;
  /// As in Examination.
  std::vector<Fault> more{};
};

/// What some runs of one input came to: a fault, clean runs, or nothing to rely on.
struct Check {
  std::optional<Sighting> sighting{};
  /// The cause and the remedy.
  std::string not_checked{};
  /// How often the input was tried.
  std::uint32_t tries = 0;
};

struct CheckerOptions {
  /// For inputs that have no invocation of their own.
  Invocation usual{};
  enum class Role {
    kDefault,
    /// The user has asked for it in place of every other.
    kReplacement,
    /// A campaign is running it, as the file was at first.
    kFuzzed,
  } role = Role::kDefault;
  /// Another build, which is tried first, with each input's own arguments.
  std::optional<std::string> sanitised_program{};
  /// Applies what the user has asked of every run.
  std::function<void(Invocation&)> adjust = [](Invocation&) {};
  /// Saying no puts off the step in hand. It must then keep saying no until that step has returned.
  std::function<bool()> keep_going = [] { return true; };
  std::function<void(const std::string&)> notice = [](const std::string&) {};
  /// For checking builds that are needed and missing. Without it, none is made.
  std::optional<Workshop> workshop{};
};

/// Decides which builds answer for an input, and whether their clean runs are evidence.
class Checker {
 public:
  /// `successors` must outlive it.
  Checker(CheckerOptions options, Successors& successors);

  /// Tries `input`, which came from `own`, until it shows a fault that `wanted` accepts. Failing that, gives
  /// the first other fault.
  [[nodiscard]] Check check(const Invocation& own, ByteView input, std::chrono::milliseconds limit,
                            std::uint32_t tries, const std::function<bool(const Fault&)>& wanted = {});

  /// A sighting for each cause behind `seen`. If the campaign has a build with AddressSanitizer, that has a
  /// say: a crash or an uninitialised read may be the late effect of an overflow.
  [[nodiscard]] std::vector<Sighting> causes(Sighting seen, ByteView input);
  /// `own` as a checking build with `sanitizer` runs it, if the campaign has one.
  [[nodiscard]] std::optional<Invocation> checked_by(Sanitizer sanitizer, Invocation own);
  /// Why the clean runs of `own` say nothing of a fault in the source `file`. Empty if they do.
  [[nodiscard]] std::string blind_spot(const Invocation& own, const std::filesystem::path& file);
  /// The same for a test with options. A program may rightly stop at those; but if it does not get to its
  /// input without them either, something else stops it.
  [[nodiscard]] std::string doubt_behind_options(const Invocation& own, ByteView test);

  /// Makes the usual program answer for `earlier` from now on, if it is a rebuild of it.
  void succeed(const Invocation& earlier);
  /// Whether the program that answers for `own` has changed since then, or if its bytes are unknown, `time`.
  [[nodiscard]] bool rebuilt(const Invocation& own, std::filesystem::file_time_type time);
  /// With the user's wishes applied.
  [[nodiscard]] Invocation adjusted(Invocation invocation) const;

  [[nodiscard]] const Invocation& usual() const { return options_.usual; }
  [[nodiscard]] Laboratory& laboratory() { return laboratory_; }
  void notice(const std::string& line) const { options_.notice(line); }
  [[nodiscard]] bool keep_going() const { return options_.keep_going(); }

 private:
  /// `own`, with the program that answers for it now.
  [[nodiscard]] Invocation heir_of(Invocation own);
  [[nodiscard]] std::vector<Invocation> candidates(const Invocation& own, const Invocation& heir) const;
  [[nodiscard]] std::string doubt(const Invocation& own, const Invocation& heir);
  [[nodiscard]] Examination examine(Invocation& invocation, ByteView input, std::chrono::milliseconds limit);

  CheckerOptions options_;
  Successors& successors_;
  Laboratory laboratory_;
  Variables ours_ = our_variables();
};

}  // namespace beagle
