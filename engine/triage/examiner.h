#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "engine/triage/fault.h"
#include "engine/triage/replayer.h"
#include "engine/triage/symbolizer.h"

namespace beagle {

struct ExaminerOptions {
  /// Needs AddressSanitizer or LeakSanitizer in the program.
  bool detect_leaks = false;
  /// Asked every 50 ms of a long run. Saying no abandons the run, which then shows no fault.
  std::function<bool()> keep_going = [] { return true; };
};

/// Tells what is wrong with an input, by running it in a new process of any program.
class Examiner {
 public:
  /// Throws a UserError if there is no such program.
  Examiner(const TargetOptions& target, const ExaminerOptions& options);

  /// Nothing if the program ends normally. Still running at `limit` is a hang.
  [[nodiscard]] std::optional<Fault> examine(ByteView input, std::chrono::milliseconds limit);

  [[nodiscard]] const TargetOptions& target() const { return target_; }

 private:
  [[nodiscard]] std::optional<Fault> fault_of(const Replay& replay);
  [[nodiscard]] Fault stopped_fault(const Replay& replay);
  [[nodiscard]] std::vector<Frame> stack_from_runtime(ByteView input, std::chrono::milliseconds limit);
  [[nodiscard]] std::vector<Frame> faulting_blocks(const Replay& replay);
  [[nodiscard]] std::string with_symbols(std::string_view report);
  [[nodiscard]] std::string what_is_missing(const Fault& fault) const;

  TargetOptions target_;
  Replayer replayer_;
  Symbolizer symbolizer_;
};

}  // namespace beagle
