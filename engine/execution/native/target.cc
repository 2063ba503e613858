#include "engine/execution/native/target.h"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "engine/execution/heads.h"
#include "engine/execution/process/start_up.h"

namespace beagle {
namespace {

bool is_hello(Reply reply) {
  return reply.kind == Reply::Kind::kWord && (reply.word & ~wire::kTraits) == wire::kHello;
}

/// A shell whose last command has crashed exits with 128 plus the signal.
Reply seen_through_shell(Reply reply) {
  const auto status = static_cast<int>(reply.word);
  if (reply.kind != Reply::Kind::kWord || !WIFEXITED(status)) return reply;
  for (const int signal : {SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV}) {
    if (WEXITSTATUS(status) == 128 + signal) reply.word = static_cast<std::uint32_t>(W_EXITCODE(0, signal));
  }
  return reply;
}

}  // namespace

Target::Target(const TargetOptions& options, TargetFile file, const SeenCoverage& seen, ExecutorHooks hooks)
    : options_{options},
      file_{std::move(file)},
      hooks_{std::move(hooks)},
      input_file_{options},
      channel_{seen} {
  if (options.instrumented) options_.environment.emplace_back(BEAGLE_FUZZER_VARIABLE "=1");
  if (options.emulated) emulator_.emplace(options, file_.path);
  wire::Setup& setup = channel_.orders().setup;
  const std::string& path = input_file_.path().native();
  if (path.size() >= sizeof setup.input_path) throw system_failure("use " + quote(path), ENAMETOOLONG);
  path.copy(setup.input_path, path.size());
  std::memcpy(setup.signature, BEAGLE_RUNTIME_SIGNATURE, sizeof setup.signature);
  setup.input_on_stdin = input_file_.stdin_fd() >= 0;
  setup.crash_exit_code = file_.crash_exit_code;
  channel_.orders().input_is_public = InputFile::is_public();
  channel_.orders().takes_options = options.fuzz_options;
  channel_.orders().shares_start_up = options.network.has_value();
  if (const std::optional<Sandbox>& sandbox = input_file_.sandbox())
    sandbox->scratch.native().copy(channel_.orders().scratch_folder, wire::kMaxPath - 1);
}

std::string Target::quoted_name() const { return quote(options_.command.front()); }

void Target::start(wire::ForkPoint fork_point, wire::LooperKind looper) {
  channel_.orders().setup.fork_point = fork_point;
  channel_.orders().setup.looper = looper;
  spawning_ = fork_point == wire::ForkPoint::kNone;
  if (spawning_) binding_ = Binding::kLazy;  // No run would gain from another's binding.
  if (emulator_ && spawning_) emulator_->drop_shim();
  const auto began = std::chrono::steady_clock::now();
  const Reply hello = launch_somehow();
  if (!is_hello(hello)) {
    throw failure_to_start(options_, fork_point == wire::ForkPoint::kDeferred, hello, *processes_->supervisor,
                           [this](int stderr_fd) { return launch(stderr_fd); });
  }
  // A stand-in knows nothing of the program.
  if (!spawning_) {
    traits_ = hello.word & wire::kTraits;
    habits_ = channel_.habits();
    time_to_fork_point_ = std::chrono::steady_clock::now() - began;
  }
  read_input_early_ = input_file_.stdin_was_read() || input_file_.was_read();
  channel_.harvest();  // What ran before the fork point is not any input's doing.
}

bool Target::binding_failed() const {
  return binding_ == Binding::kEarly && (channel_.habits() & wire::kNeedsLazyBinding) != 0;
}

Reply Target::launch_somehow() {
  const bool first = generation_ == 0;
  Reply hello = launch(-1);
  if (binding_failed() || (first && hello.kind == Reply::Kind::kServerGone)) {
    binding_ = Binding::kLazy;
    hello = launch(-1);
    if (emulator_ && is_hello(hello))
      hooks_.notice(quoted_name() +
                    " needs lazy binding. Set LD_BIND_LAZY=1, or its crashes cannot be replayed.");
  }
  // The shim may not suit the guest's C library.
  if (first && hello.kind == Reply::Kind::kServerGone && emulator_ && emulator_->drop_shim())
    hello = launch(-1);
  return hello;
}

bool Target::restart_if_binding_failed() {
  if (!binding_failed()) return false;
  binding_ = Binding::kLazy;
  restart();
  return true;
}

Reply Target::launch(int stderr_fd) {
  processes_.reset();
  channel_.reset_habits();
  processes_ = std::make_unique<Processes>(options_.resident_limit);
  ++generation_;
  std::optional<WorkingFolder>& scratch = input_file_.scratch();
  if (scratch) scratch->forget_start_up();
  input_file_.write(as_bytes("\n"));  // Not empty, so that reading it shows.
  input_file_.watch();
  const StandardStreams streams{options_, input_file_, stderr_fd};
  auto& [fresh, loopers, supervisor] = *processes_;
  std::vector<Handover> descriptors = streams.with({
      {channel_.orders_fd(), wire::kOrdersFd},
      {channel_.seen_fd(), wire::kSeenFd},
      {channel_.report_fd(), wire::kReportFd},
      {channel_.coverage_fd(), wire::kCoverageFd},
      {fresh.control_end(), wire::kFreshServer.control},
      {fresh.status_end(), wire::kFreshServer.status},
  });
  const bool persistent = channel_.orders().setup.looper == wire::LooperKind::kPersistent;
  const UniqueFd writer = persistent && InputFile::is_public() ? input_file_.open_for_writing() : UniqueFd{};
  if (writer) descriptors.push_back({writer.get(), wire::kInputWriterFd});
  if (!spawning_ || persistent) {
    descriptors.push_back({loopers.control_end(), wire::kLooperServer.control});
    descriptors.push_back({loopers.status_end(), wire::kLooperServer.status});
  }
  Launch command = make_fuzzing_launch(options_, file_.path, input_file_, binding_);
  if (emulator_) command = emulator_->wrap(command, descriptors);
  using enum Supervisor::Server;
  const Supervisor::Server stand_in = persistent ? kSpawningLoopers : kSpawning;
  supervisor.emplace(command, descriptors, spawning_ ? stand_in : kInTarget);
  fresh.handed_over();
  loopers.handed_over();

  const Reply hello = await_hello(fresh, options_, hooks_);
  supervisor->release_descriptors();
  if (scratch) scratch->keep_start_up();
  return hello;
}

bool Target::takes_input_from_memory() const {
  const std::uint32_t habits = habits_ | channel_.habits();
  // A spawned program has not said yet, and an older runtime never does.
  return (habits & wire::kAdaptable) != 0 ? (habits & wire::kSharesInput) != 0 : file_.persistent;
}

Reply Target::attempt_fresh(ByteView input, std::chrono::nanoseconds timeout) {
  input_file_.write(input);
  // Options such as --help are a good reason not to read the input.
  if (!takes_input_from_memory()) checkup_.before_run(head_of(input).empty() ? input : ByteView{});
  ServerLink& server = processes_->fresh_server;
  const pid_t child = server.fork_child();
  checkup_.after_fork(child);
  const Reply reply = server.await(
      child,
      [this, timeout] {
        return Pulse{0, timeout + translation_allowance()};
      },
      hooks_.keep_going);
  if (reply.kind == Reply::Kind::kTimedOut) checkup_.timed_out(child);
  if (reply.kind == Reply::Kind::kServerGone ||
      (reply.kind != Reply::Kind::kWord && !server.kill_child(child, warning_signal()))) {
    restart();
    return reply;
  }
  return restart_if_binding_failed() ? Reply{Reply::Kind::kServerGone} : reply;
}

Reply Target::attempt_lazily(ByteView input, std::chrono::nanoseconds timeout) {
  binding_ = Binding::kLazy;
  restart();
  const Reply reply = attempt_fresh(input, timeout);
  if (!checkup_.ignored_input(reply)) return reply;
  binding_ = Binding::kEarly;
  restart();
  return attempt_fresh(input, timeout);
}

std::optional<RunResult> Target::run_fresh(ByteView input, std::chrono::nanoseconds timeout) {
  std::copy(input.begin(), input.end(), channel_.orders().fresh_input);
  channel_.orders().fresh_size = static_cast<std::uint32_t>(input.size());
  channel_.orders().spawning_looper = false;
  std::optional<WorkingFolder>& scratch = input_file_.scratch();
  std::optional<WorkingFolder::Vacancy> vacancy;
  if (scratch && (options_.network || channel_.orders().setup.looper == wire::LooperKind::kPersistent))
    vacancy.emplace(*scratch);
  Reply reply{Reply::Kind::kServerGone};
  for (int attempt = 0; attempt < kAttemptsAtARun && reply.kind == Reply::Kind::kServerGone; ++attempt) {
    reply = attempt_fresh(input, timeout);
  }
  if (binding_ == Binding::kEarly && checkup_.ignored_input(reply)) reply = attempt_lazily(input, timeout);
  if (!takes_input_from_memory() || reply.kind == Reply::Kind::kServerGone) checkup_.after_run(reply);
  if (scratch) scratch->clean();  // A looper may run next.
  const RunResult result = result_of(reply);
  return reply.kind != Reply::Kind::kInterrupted ? std::optional{result} : std::nullopt;
}

RunResult Target::result_of(Reply reply) {
  // A stand-in's child is the wrapper, and not the program.
  if (spawning_ && file_.runtime == TargetFile::Runtime::kUnknown && options_.skip_binary_check)
    reply = seen_through_shell(reply);
  const auto [outcome, signal] = ending_of(reply, file_.crash_exit_code);
  return channel_.harvest(outcome, signal);
}

std::vector<StackFrame> Target::crash_stack(ByteView input, std::chrono::nanoseconds timeout) {
  channel_.orders().record_stack = true;
  const std::optional<RunResult> result = run_fresh(input, timeout);
  channel_.orders().record_stack = false;
  std::vector<StackFrame> stack = channel_.take_stack();
  if (!result || result->outcome != Outcome::kCrash) stack.clear();
  return stack;
}

std::span<const Comparison> Target::comparisons(ByteView input, std::chrono::nanoseconds timeout) {
  if (emulator_) return {};
  channel_.clear_comparisons();
  channel_.orders().log_comparisons = true;
  static_cast<void>(run_fresh(input, timeout));
  channel_.orders().log_comparisons = false;
  return channel_.comparisons();
}

std::vector<Bytes> Target::program_tokens(TokenUse use) const {
  std::vector<std::filesystem::path> files{file_.path};
  for (const std::string& library : channel_.map_layout().libraries) files.emplace_back(library);
  return read_tokens(files, use);
}

}  // namespace beagle
