#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "engine/bugs/code_reader.h"
#include "engine/bugs/fault.h"
#include "engine/bugs/replayer.h"
#include "engine/bugs/symbolizer.h"

namespace beagle {

struct ExaminerOptions {
  /// Needs AddressSanitizer in the program. A build with LeakSanitizer alone reports leaks in any case.
  bool detect_leaks = false;
  /// Asked every 50 ms of a long run. Saying no abandons the run, which then shows no fault.
  std::function<bool()> keep_going = [] { return true; };
};

/// What one replay showed: a fault, a clean run, or nothing that can be relied on.
struct Examination {
  std::optional<Fault> fault{};
  /// Why the run says nothing about its input, as a sentence. Empty if there is a fault or the run was clean.
  std::string not_checked{};
  /// The fault came before the program had opened or read its input, so it does not show that another is
  /// gone. Or there was none, and it ended before that, as its options or an empty input may excuse.
  bool before_input = false;

  /// The other faults of a build that goes on after each. `fault` is the one that ended the run, or the
  /// first.
  std::vector<Fault> more{};

  /// Makes a fault that `wanted` accepts the `fault`. False if there is none.
  bool prefer(const std::function<bool(const Fault&)>& wanted);
  /// The program started, got its input and ended, and no sanitizer spoke.
  [[nodiscard]] bool clean() const { return !fault && not_checked.empty(); }
};

/// Tells what is wrong with an input, by running it in a new process of any program.
class Examiner {
 public:
  /// Throws a UserError if there is no such program.
  Examiner(const TargetOptions& target, const ExaminerOptions& options);
  ~Examiner();

  /// Still running at `limit` is a hang.
  [[nodiscard]] Examination examine(ByteView input, std::chrono::milliseconds limit);
  /// The faulty places that `input` reaches, as hits, from a rewound run: a hundred times sooner. Nothing
  /// unless this is one of afl-cc's checking builds. The first call's `limit` holds for all.
  [[nodiscard]] std::optional<std::vector<Hit>> fault_sites(ByteView input, std::chrono::milliseconds limit);

  [[nodiscard]] const TargetOptions& target() const { return target_; }

 private:
  struct QuickRuns;

  [[nodiscard]] std::vector<Fault> faults_of(Replay replay);
  void complete(Fault& fault);
  [[nodiscard]] std::optional<Fault> fault_of(const Replay& replay);
  [[nodiscard]] std::optional<Fault> reported_fault(const Replay& replay, bool printed);
  [[nodiscard]] std::string failure_of(const Replay& replay) const;
  [[nodiscard]] Fault stopped_fault(const Replay& replay);
  [[nodiscard]] std::vector<Frame> stack_from_runtime(ByteView input, std::chrono::milliseconds limit);
  [[nodiscard]] std::vector<Frame> faulting_blocks(const Replay& replay);
  [[nodiscard]] std::string with_symbols(std::string_view report);
  [[nodiscard]] std::string what_is_missing(const Fault& fault) const;

  TargetOptions target_;
  Replayer replayer_;
  Symbolizer symbolizer_;
  CodeReader code_;
  std::function<bool()> keep_going_;
  std::unique_ptr<QuickRuns> quick_;
};

}  // namespace beagle
