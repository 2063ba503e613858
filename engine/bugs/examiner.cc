#include "engine/bugs/examiner.h"

#include <algorithm>
#include <fstream>

#include "base/error.h"
#include "base/text.h"
#include "engine/bugs/consequences.h"
#include "engine/bugs/evidence.h"
#include "engine/evaluation/evaluator.h"

namespace beagle {
namespace {

/// Of each stack. The rest of a deep one only repeats itself.
constexpr std::size_t kKeptFrames = 40;
/// Of one run. The last is kept besides, since it may have ended the run.
constexpr std::size_t kMostFaults = 200;

std::string source_line(const Frame& frame) {
  constexpr std::size_t kLongest = 200;
  std::error_code error;
  if (frame.line == 0 || !std::filesystem::is_regular_file(frame.file, error)) return {};
  std::ifstream file{frame.file};
  std::string text;
  for (std::uint32_t line = 0; line < frame.line; ++line) {
    if (!std::getline(file, text)) return {};
  }
  text.erase(text.find_last_not_of(" \t\r") + 1);
  return text.erase(0, text.find_first_not_of(" \t")).substr(0, kLongest);
}

bool is_fatal(const PrintedStack& stack) { return stack.signal != wire::kSampleSignal; }

std::string ending_text(const Replay& replay) {
  return format(replay.ending == Replay::Ending::kExited ? "exited with status %d" : "died of signal %d",
                replay.code);
}

std::string last_words(const Replay& replay) {
  constexpr std::size_t kLongest = 300;
  const std::string tail = tail_of(replay.errors);
  return tail.empty() ? "" : " It said: " + quote(tail.substr(tail.rfind('\n') + 1, kLongest)) + ".";
}

std::string conversation_of(const Replay& replay) {
  constexpr std::size_t kKeptLines = 60;
  return join(std::span{replay.conversation}.last(std::min(replay.conversation.size(), kKeptLines)), "\n");
}

}  // namespace

bool Examination::prefer(const std::function<bool(const Fault&)>& wanted) {
  if (!fault || wanted(*fault)) return fault.has_value();
  const auto found = std::ranges::find_if(more, wanted);
  if (found != more.end()) std::swap(*fault, *found);
  return found != more.end();
}

struct Examiner::QuickRuns {
  Batch batch;
  /// Empty if it cannot start.
  std::optional<Evaluator> evaluator;
};

Examiner::Examiner(const TargetOptions& target, const ExaminerOptions& options)
    : target_{target},
      replayer_{target, options.detect_leaks, options.keep_going},
      keep_going_{options.keep_going} {}

Examiner::~Examiner() = default;

std::optional<std::vector<Hit>> Examiner::fault_sites(ByteView input, std::chrono::milliseconds limit) {
  if (!replayer_.build().recovers || input.size() > wire::kMaxInputSize) return std::nullopt;
  try {
    if (!quick_ || (quick_->evaluator && quick_->evaluator->interrupted())) {
      quick_ = std::make_unique<QuickRuns>();
      quick_->evaluator.emplace(EvaluatorOptions{.target = target_, .timeout = limit},
                                ExecutorHooks{.keep_going = keep_going_});
    }
    if (!quick_->evaluator) return std::nullopt;
    Batch& batch = quick_->batch;
    batch.clear();
    batch.add(input);
    quick_->evaluator->replay(batch, Detail::kTrace);
    if (batch.results().empty()) return std::nullopt;
    const RunResult& result = batch.results()[0];
    return result.outcome <= Outcome::kCrash ? std::vector(result.trace.begin(), result.trace.end())
                                             : std::vector<Hit>{};
  } catch (const UserError&) {
    quick_->evaluator.reset();  // Replays will do.
    return std::nullopt;
  }
}

Examination Examiner::examine(ByteView input, std::chrono::milliseconds limit) {
  const Replay replay = replayer_.run(input, limit);
  if (replay.ending == Replay::Ending::kInterrupted) return {.not_checked = "The replay was interrupted."};
  if (replay.ending == Replay::Ending::kLost) {
    return {.not_checked =
                "The process that ran the replay died. The machine may be out of memory, or the program "
                "kills its parent."};
  }
  // A program may rightly see from its size that an input is empty, or from its options that it needs none.
  const bool unread = !replay.took_input && !input.empty() && head_of(input).empty();
  if (std::vector<Fault> faults = replayer_.build().recovers ? faults_of(replay) : std::vector<Fault>{};
      !faults.empty()) {
    // Nothing is known of what would have come next.
    if (unread || !failure_of(replay).empty()) faults.back().recovered = false;
    for (Fault& fault : faults) fault.conversation = conversation_of(replay);
    std::stable_partition(faults.begin(), faults.end(), std::not_fn(&Fault::recovered));
    return {.fault = faults.front(), .before_input = unread, .more = {faults.begin() + 1, faults.end()}};
  }
  std::optional<Fault> fault = fault_of(replay);
  // A report that broke off has given way to the stack printer's record.
  if (!fault || (fault->sanitizer_report.empty() && !sanitizer_fault(replay.reports))) {
    if (std::string failure = failure_of(replay); !failure.empty())
      return {.not_checked = std::move(failure)};
  }
  if (!fault && unread) {
    return {.not_checked = quote(target_.command.front()) + " " + ending_text(replay) + " without " +
                           (reads_stdin(target_) ? "reading its standard input." : "opening its input.") +
                           last_words(replay)};
  }
  if (!fault) return {.before_input = !replay.took_input};
  if (replay.ending == Replay::Ending::kSignalled) fault->signal = replay.code;
  if (target_.emulated) {
    fault->stack = faulting_blocks(replay);
  } else if (fault->signal != 0 && fault->stack.empty()) {
    fault->stack = stack_from_runtime(input, limit);
  }
  if (refused_huge_allocation(replay.reports) && !is_caught(*fault) && !was_stopped(*fault)) {
    fault->kind = kHugeAllocation;
    fault->effect = Effect::kResource;
  }
  complete(*fault);
  fault->conversation = conversation_of(replay);
  return {.fault = std::move(fault), .before_input = unread};
}

void Examiner::complete(Fault& fault) {
  recognise_bad_free(fault);
  recognise_named_failure(fault);
  code_.mark_helpers(fault, symbolizer_);
  place_fault(fault);
  if (!fault.kind.starts_with(kNamedFailure)) code_.link_neighbours(fault);
  if (fault.stack.size() > kKeptFrames) fault.stack.resize(kKeptFrames);
  fault.source = source_line(fault.site);
  fault.missing = what_is_missing(fault);
}

/// For a build that recovers. None if no sanitizer has spoken.
std::vector<Fault> Examiner::faults_of(Replay replay) {
  const std::string spoken =
      replay.reports.empty() && replayer_.reports_to_stderr() ? replay.errors : replay.reports;
  std::vector<std::string> reports = split_reports(without_inlined_frames(spoken));
  if (reports.size() > kMostFaults) reports.erase(reports.begin() + kMostFaults, reports.end() - 1);
  std::vector<Fault> faults;
  for (const std::string& report : reports) {
    std::optional<Fault> fault = sanitizer_fault(report);
    if (!fault || fault->stack.empty()) continue;
    if (fault->kind == kOutOfMemory || fault->kind.ends_with("alloc-overflow")) {
      fault->kind = kHugeAllocation;
      fault->effect = Effect::kResource;
    }
    fault->recovered = true;
    fault->silenced = replay.stacks.find("silenced\n") != std::string::npos;
    fault->sanitizer_report = with_symbols(fault->sanitizer_report);
    fault->stack = symbolizer_.symbolise(fault->stack);
    faults.push_back(std::move(*fault));
  }
  if (faults.empty()) return faults;

  if (replay.ending != Replay::Ending::kExited && faults.back().kind != kLeak) {
    replay.reports.clear();
    const bool printed = std::ranges::any_of(parse_printed_stacks(replay.stacks), is_fatal);
    if (std::optional<Fault> last = printed ? fault_of(replay) : std::nullopt)
      faults.push_back(std::move(*last));
    faults.back().recovered = false;
    faults.back().output = tail_of(replay.errors);
    if (replay.ending == Replay::Ending::kSignalled) faults.back().signal = replay.code;
  }
  for (Fault& fault : faults) complete(fault);
  drop_consequences(faults);
  return faults;
}

/// Why the run, however it ended, was no test of the program. Empty if it was one.
std::string Examiner::failure_of(const Replay& replay) const {
  constexpr int kLoadersExitCode = 127;
  const std::string name = quote(target_.command.front());
  const bool exited = replay.ending == Replay::Ending::kExited;
  const bool failed = replay.ending == Replay::Ending::kSignalled || (exited && replay.code != 0);
  const bool early = failed && !replay.took_input;
  // Standard error counts only where the way of ending bears it out.
  std::string_view line = sanitizer_failure(replay.reports);
  const bool unheard = failed && !exited && !replayer_.build().sanitizers.empty() &&
                       parse_printed_stacks(replay.stacks).empty();
  if (line.empty() && (early || unheard)) line = sanitizer_failure(replay.errors);
  if (!line.empty()) return "The sanitizer in " + name + " failed: " + quote(line) + ".";

  if (exited && (early || replay.code == kLoadersExitCode)) line = loader_failure(replay.errors);
  if (line.starts_with("execve: No such file"))
    return name + " cannot be started: its file is gone, or the interpreter that it names is missing.";
  if (!line.empty()) return name + " cannot be started or linked: " + quote(line) + ".";
  if (failed && replay.failed_to_load)
    return name + " " + ending_text(replay) + " before its own code had started." + last_words(replay);
  return {};
}

/// `printed`: the stack printer saw a fatal signal. It sees none when a sanitizer ends the program.
std::optional<Fault> Examiner::reported_fault(const Replay& replay, bool printed) {
  std::optional<Fault> fault;
  // Beside another sanitizer, GCC's UndefinedBehaviorSanitizer leaves only its summary in the log.
  const std::string spoken = diverted_report(replay.stacks) + replay.reports;
  if (sanitizer_fault(spoken)) {
    const std::string output = tail_of(replay.errors);
    fault = sanitizer_fault(output + (output.empty() ? "" : "\n") + without_inlined_frames(spoken));
  }
  // The program may have sent reports to standard error itself. It could print such text too, but not end so.
  const bool aborted = replay.ending == Replay::Ending::kSignalled && replay.code == SIGABRT;
  if (!fault && aborted && !replayer_.build().sanitizers.empty()) {
    fault = sanitizer_fault(without_inlined_frames(replay.errors));
    const bool self_inflicted = printed && parse_printed_stacks(replay.stacks).back().signal == SIGABRT;
    if (fault && self_inflicted && !(fault->kind == kLeak && replayer_.build().checks_leaks)) fault.reset();
  }
  // The printer knows more than a report that broke off.
  if (!fault || (printed && fault->stack.empty())) return std::nullopt;
  fault->silenced = replay.stacks.ends_with("silenced\n");
  fault->sanitizer_report = with_symbols(fault->sanitizer_report);
  fault->stack = symbolizer_.symbolise(fault->stack);
  return fault;
}

std::optional<Fault> Examiner::fault_of(const Replay& replay) {
  using Ending = Replay::Ending;
  constexpr int kShellsSignalBase = 128;
  std::vector<PrintedStack> stacks = parse_printed_stacks(replay.stacks);
  std::erase_if(stacks, std::not_fn(is_fatal));
  if (std::optional<Fault> fault = reported_fault(replay, !stacks.empty())) return fault;
  if (replay.ending == Ending::kTimedOut || replay.ending == Ending::kOutOfMemory)
    return stopped_fault(replay);

  const bool behind_script = !stacks.empty() && replay.code == kShellsSignalBase + stacks.back().signal;
  if (replay.ending == Ending::kSignalled || behind_script ||
      (!stacks.empty() && sanitizer_fault(replay.reports))) {
    // A smashed stack can crash the printer, so the signals need not agree.
    PrintedStack last = stacks.empty() ? PrintedStack{} : stacks.back();
    if (stacks.empty()) last.signal = replay.code;
    last.frames = symbolizer_.symbolise(last.frames);
    Fault fault = signal_fault(last, replay.errors);
    fault.signal = last.signal;
    return fault;
  }
  const SanitizedBuild& build = replayer_.build();
  if (replay.code == target_.crash_exit_code ||
      (build.exit_code_is_crash() && replay.code == build.exit_code()))
    return Fault{.kind = "exit-code-" + std::to_string(replay.code), .output = tail_of(replay.errors)};
  return std::nullopt;
}

/// Keeps the calls that all the samples share. The innermost of them holds the loop that does not end.
Fault Examiner::stopped_fault(const Replay& replay) {
  Fault fault{.kind = std::string{replay.ending == Replay::Ending::kTimedOut ? kHang : kOutOfMemory},
              .effect = Effect::kResource,
              .output = tail_of(replay.errors)};
  const auto same_function = [](const Frame& a, const Frame& b) {
    return a.module == b.module && a.function == b.function;
  };
  for (const PrintedStack& sample : parse_printed_stacks(replay.stacks)) {
    const std::vector<Frame> stack = symbolizer_.symbolise(sample.frames);
    if (fault.stack.empty()) fault.stack = stack;
    const auto parting =
        std::mismatch(fault.stack.rbegin(), fault.stack.rend(), stack.rbegin(), stack.rend(), same_function)
            .first;
    if (parting != fault.stack.rbegin()) fault.stack.erase(fault.stack.begin(), parting.base());
  }
  return fault;
}

/// Nothing can be preloaded into a static program, but one that afl-cc linked can walk its own stack.
std::vector<Frame> Examiner::stack_from_runtime(ByteView input, std::chrono::milliseconds limit) {
  if (input.size() > wire::kMaxInputSize || ElfFile{replayer_.program()}.has_section(".interp")) return {};
  std::vector<Frame> stack;
  try {
    for (const StackFrame& frame : Evaluator{{.target = target_, .timeout = limit}, {}}.crash_stack(input)) {
      if (frame.library.empty())
        stack.push_back({replayer_.program(), frame.address - (stack.empty() ? 0 : 1)});
    }
  } catch (const UserError&) {
    // Another compiler built it. The fault says that it has no stack.
  }
  stack = symbolizer_.symbolise(stack);
  // Only its lack of lines tells the C library from the rest of such a program.
  if (std::ranges::any_of(stack, [](const Frame& frame) { return frame.line != 0; })) {
    for (Frame& frame : stack) frame.user &= frame.line != 0;
  }
  return stack;
}

/// QEMU shows no stack. The block that faulted stands for one, and if that is in a system library, so does
/// the last block outside those.
std::vector<Frame> Examiner::faulting_blocks(const Replay& replay) {
  std::vector<Frame> blocks;
  for (const StackFrame& block : replay.last_blocks) {
    const bool system = is_system_library(block.library);
    if (blocks.empty() || !system) blocks.push_back({block.library, block.address});
    if (!system) break;
  }
  return symbolizer_.symbolise(blocks);
}

std::string Examiner::with_symbols(std::string_view report) {
  std::string text;
  std::size_t depth = 0;
  for (const std::string_view line : lines_of(report)) {
    const std::optional<Frame> raw = parse_frame(line);
    if (!raw) {
      text.append(line).append("\n");
      depth = 0;
    } else if (depth < kKeptFrames) {
      for (const Frame& frame : symbolizer_.symbolise({&*raw, 1})) {
        text += format("    #%zu %s\n", depth++, describe(frame).c_str());
      }
    }
  }
  return text;
}

std::string Examiner::what_is_missing(const Fault& fault) const {
  if (target_.emulated) {
    return "Under QEMU there is no stack, and the place is the start of the last block of code that ran.";
  }
  if (fault.stack.empty()) {
    return "No stack could be had, so all faults of this kind count as one bug. A build with AFL_USE_ASAN=1 "
           "would tell them apart.";
  }
  if (fault.site.line != 0) return {};
  if (!symbolizer_.working()) {
    return "llvm-symbolizer is missing or does not work, so there are no source lines and bugs are told "
           "apart by address. Install LLVM, or set LLVM_SYMBOLIZER_PATH.";
  }
  if (std::ranges::any_of(fault.stack, [](const Frame& frame) { return frame.user && frame.line != 0; })) {
    return "The debug information has no line for this address. The optimiser may have merged several; -O1 "
           "keeps more.";
  }
  return quote(std::filesystem::path{fault.site.module}.filename().native()) +
         " has no debug information for this place, so the bug is told apart by its address. Build with -g "
         "and do not strip; if you did, the optimiser has merged several lines, and -O0 keeps them apart.";
}

}  // namespace beagle
