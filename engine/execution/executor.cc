// Chooses the fastest executor that suits the program.

#include "engine/execution/executor.h"

#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "base/wire/qemu.h"
#include "engine/execution/afl/afl_executor.h"
#include "engine/execution/heads.h"
#include "engine/execution/native/fresh_executor.h"
#include "engine/execution/native/persistent_executor.h"
#include "engine/execution/native/rewind_executor.h"
#include "engine/execution/native/target.h"
#include "engine/execution/process/start_up.h"

namespace beagle {
namespace {

wire::LooperKind looper_for(std::optional<ExecMode> mode, const TargetFile& file) {
  if (mode == ExecMode::kFork) return wire::LooperKind::kNone;
  return file.persistent && mode != ExecMode::kRewind ? wire::LooperKind::kPersistent
                                                      : wire::LooperKind::kRewind;
}

/// Completes "because", if children of this fork point would not behave as the program does.
std::optional<std::string> objection_to_forking(const Target& target) {
  if (target.read_input_before_forking()) return "it reads its input before main()";
  if (target.has_habit(wire::kStdinIsPipe))
    return "its standard input is a pipe, which only one run could read; a file would do for all";
  if (target.has(wire::kHasThreads)) return "it starts threads before main()";
  return std::nullopt;
}

/// Threads are no obstacle to a loop in a process that is started anew.
bool can_spawn_loopers(const Target& target) {
  return target.has_habit(wire::kAdaptable) && !target.has_habit(wire::kStdinIsPipe) &&
         !target.read_input_before_forking();
}

void name_unused_hooks(const Target& target, wire::LooperKind looper) {
  if (target.has_habit(wire::kHasCrossOver) && !target.has_habit(wire::kCrossesOver)) {
    target.hooks().notice("The LLVMFuzzerCustomCrossOver of " + target.quoted_name() +
                          " is not called. Link it again, with this afl-cc.");
  }
  if ((target.has(wire::kHasMutator) || target.has_habit(wire::kCrossesOver)) &&
      looper != wire::LooperKind::kPersistent) {
    target.hooks().notice("The custom mutator of " + target.quoted_name() +
                          " is used only in persistent mode. Leave out --exec.");
  }
}

std::unique_ptr<Executor> spawning(std::unique_ptr<Target> target) {
  target->start(wire::ForkPoint::kNone, wire::LooperKind::kNone);
  return std::make_unique<FreshExecutor>(std::move(target), ExecMode::kSpawn);
}

/// For a target that has been started with that kind of looper.
std::unique_ptr<Executor> settle_on_mode(std::unique_ptr<Target> target, const TargetOptions& options,
                                         wire::LooperKind looper) {
  if (options.mode == ExecMode::kSpawn) return spawning(std::move(target));
  name_unused_hooks(*target, looper);
  if (const std::optional<std::string> objection = objection_to_forking(*target)) {
    if (looper == wire::LooperKind::kPersistent && can_spawn_loopers(*target)) {
      target->start(wire::ForkPoint::kNone, looper);
      return std::make_unique<PersistentExecutor>(std::move(target));
    }
    target->hooks().notice(fallback_notice(*target, ExecMode::kSpawn, *objection));
    return spawning(std::move(target));
  }

  if (target->has(wire::kStaysCold)) {
    target->hooks().notice(
        "Each new process is slow, because this QEMU cannot translate code ahead of time.");
  }
  if (looper == wire::LooperKind::kPersistent) return std::make_unique<PersistentExecutor>(std::move(target));
  if (looper == wire::LooperKind::kRewind && options.sandbox && !options.emulated &&
      !target->has_habit(wire::kKnowsSandbox)) {
    target->hooks().notice(
        fallback_notice(*target, ExecMode::kFork,
                        "an earlier afl-cc linked it, whose runtime cannot empty the scratch folder"));
  } else if (looper == wire::LooperKind::kRewind) {
    if (target->has(wire::kCanRewind)) return std::make_unique<RewindExecutor>(std::move(target));
    target->hooks().notice(fallback_notice(
        *target, ExecMode::kFork,
        options.emulated ? "QEMU can rewind only x86-64 programs that load the C library dynamically"
                         : "rewinding needs x86-64 and 270 MB of address space"));
  }
  return std::make_unique<FreshExecutor>(std::move(target), ExecMode::kFork);
}

UserError cannot_take_options(const TargetOptions& options, const std::string& cause,
                              const std::string& remedy) {
  return UserError{{"Cannot fuzz the options of " + quote(options.command.front()) + ".", cause, remedy}};
}

/// The runtime must be there before main(), to call it with other arguments.
std::unique_ptr<Executor> make_executor_for_options(const TargetOptions& options, const TargetFile& file,
                                                    const SeenCoverage& seen, ExecutorHooks hooks) {
  if (file.runtime != TargetFile::Runtime::kBeagle || options.emulated || !options.instrumented) {
    throw cannot_take_options(
        options, "That needs Beagle's runtime in the program itself.",
        "Build it with Beagle's afl-cc, name it and not a wrapper, and leave out -Q and -n.");
  }
  if (file.persistent)
    throw cannot_take_options(options, "It loops over its inputs, and reads its arguments only once.",
                              "Leave out --fuzz-options.");
  auto target = std::make_unique<Target>(options, file, seen, std::move(hooks));
  const wire::LooperKind looper = looper_for(options.mode, file);
  target->start(wire::ForkPoint::kBeforeMain, looper);
  if (!target->has_habit(wire::kKnowsSandbox))
    throw cannot_take_options(options, "It was linked by an earlier afl-cc.",
                              "Link it again, with this one.");
  return settle_on_mode(std::move(target), options, looper);
}

std::unique_ptr<Executor> make_own_executor(const TargetOptions& options, const TargetFile& file,
                                            const SeenCoverage& seen, ExecutorHooks hooks) {
  auto target = std::make_unique<Target>(options, file, seen, std::move(hooks));
  if (options.mode == ExecMode::kSpawn || !options.instrumented) return spawning(std::move(target));

  const wire::LooperKind looper = looper_for(options.mode, file);
  if (file.deferred) target->start(wire::ForkPoint::kDeferred, looper);
  // Forking earlier only means that each child does the initialisation itself.
  if (!file.deferred || objection_to_forking(*target)) target->start(wire::ForkPoint::kBeforeMain, looper);
  return settle_on_mode(std::move(target), options, looper);
}

}  // namespace

void require_leave_for_options(ByteView test, const TargetOptions& target) {
  if (target.fuzz_options || head_of(test).empty()) return;
  throw UserError{
      {.problem = "An input has options stored beside it: " + printable(join(options_of(test), " ")),
       .cause = "A fuzzer made them up, so they are run only in the sandbox.",
       .remedy = "Add --fuzz-options."}};
}

std::unique_ptr<Executor> make_executor(const TargetOptions& options, const SeenCoverage& seen,
                                        ExecutorHooks hooks) {
  const TargetFile file = inspect_target(options);
  warn_of_surroundings(options, file, hooks);
  if (options.fuzz_options) return make_executor_for_options(options, file, seen, std::move(hooks));
  if (file.runtime == TargetFile::Runtime::kBeagle || !options.instrumented || options.emulated) {
    return make_own_executor(options, file, seen, std::move(hooks));
  }
  if (file.runtime == TargetFile::Runtime::kUnknown) {
    try {
      return make_own_executor(options, file, seen, hooks);
    } catch (const UserError&) {
      // A wrapper hides which runtime it starts. If it is not AFL's either, that attempt explains.
    }
  }
  return std::make_unique<AflExecutor>(options, file, seen, std::move(hooks));
}

}  // namespace beagle
