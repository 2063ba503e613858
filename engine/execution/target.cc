#include "engine/execution/target.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "engine/execution/start_up.h"

namespace beagle {
namespace {

bool is_hello(Reply reply) {
  return reply.kind == Reply::Kind::kWord && (reply.word & ~wire::kTraits) == wire::kHello;
}

}  // namespace

Target::Target(const TargetOptions& options, TargetFile file, const SeenCoverage& seen, ExecutorHooks hooks)
    : options_{options},
      file_{std::move(file)},
      hooks_{std::move(hooks)},
      input_file_{options},
      launch_{make_launch(options, file_.path, input_file_.path())},
      channel_{seen} {
  if (options.instrumented) launch_.environment.emplace_back(BEAGLE_FUZZER_VARIABLE "=1");
  if (options.emulated) emulator_.emplace(options, file_.path);
  wire::Setup& setup = channel_.orders().setup;
  const std::string& path = input_file_.path().native();
  if (path.size() >= sizeof setup.input_path) throw system_failure("use " + quote(path), ENAMETOOLONG);
  path.copy(setup.input_path, path.size());
  std::memcpy(setup.signature, BEAGLE_RUNTIME_SIGNATURE, sizeof setup.signature);
  setup.input_on_stdin = input_file_.stdin_fd() >= 0;
  setup.crash_exit_code = file_.crash_exit_code;
}

std::string Target::quoted_name() const { return quote(launch_.arguments.front()); }

void Target::start(wire::ForkPoint fork_point, wire::WorkerKind worker) {
  channel_.orders().setup.fork_point = fork_point;
  channel_.orders().setup.worker = worker;
  if (emulator_ && fork_point == wire::ForkPoint::kNone) emulator_->drop_shim();
  Reply hello = launch(-1);
  // The shim may not suit the guest's C library.
  if (hello.kind == Reply::Kind::kServerGone && generation_ == 1 && emulator_ && emulator_->drop_shim()) {
    hello = launch(-1);
  }
  if (!is_hello(hello)) {
    throw failure_to_start(options_, fork_point == wire::ForkPoint::kDeferred, hello,
                           [this](int stderr_fd) { return launch(stderr_fd); });
  }
  traits_ = hello.word & wire::kTraits;
  read_input_early_ = input_file_.stdin_was_read();
  channel_.harvest();  // What ran before the fork point is not any input's doing.
}

Reply Target::launch(int stderr_fd) {
  processes_.reset();
  processes_ = std::make_unique<Processes>(options_.resident_limit);
  ++generation_;
  input_file_.write(as_bytes("\n"));  // Not empty, so that reading it shows.
  const StandardStreams streams{options_, input_file_, stderr_fd};
  auto& [fresh, workers, supervisor] = *processes_;
  std::vector<Handover> descriptors = streams.with({
      {channel_.orders_fd(), wire::kOrdersFd},
      {channel_.seen_fd(), wire::kSeenFd},
      {channel_.report_fd(), wire::kReportFd},
      {channel_.coverage_fd(), wire::kCoverageFd},
      {fresh.control_end(), wire::kFreshServer.control},
      {fresh.status_end(), wire::kFreshServer.status},
  });
  const bool spawning = channel_.orders().setup.fork_point == wire::ForkPoint::kNone;
  if (!spawning) {
    descriptors.push_back({workers.control_end(), wire::kWorkerServer.control});
    descriptors.push_back({workers.status_end(), wire::kWorkerServer.status});
  }
  supervisor.emplace(emulator_ ? emulator_->wrap(launch_, descriptors) : launch_, descriptors,
                     spawning ? Supervisor::Server::kSpawning : Supervisor::Server::kInTarget);
  fresh.handed_over();
  workers.handed_over();

  return await_hello(fresh, options_, hooks_);
}

pid_t Target::fork_fresh() {
  const pid_t child = processes_->fresh_server.fork_child();
  if (child == 0) restart();
  return child;
}

std::optional<RunResult> Target::run_fresh(ByteView input, std::chrono::nanoseconds timeout) {
  std::copy(input.begin(), input.end(), channel_.orders().fresh_input);
  channel_.orders().fresh_size = static_cast<std::uint32_t>(input.size());
  pid_t child = 0;
  for (int attempt = 0; attempt < 3 && child == 0; ++attempt) {
    input_file_.write(input);
    child = fork_fresh();
  }
  if (child == 0) throw server_keeps_dying(options_);

  ServerLink& server = processes_->fresh_server;
  const Reply reply = server.await(
      child,
      [this, timeout] {
        return Pulse{0, timeout + translation_allowance()};
      },
      hooks_.keep_going);
  if (reply.kind == Reply::Kind::kServerGone ||
      (reply.kind != Reply::Kind::kWord && !server.kill_child(child))) {
    restart();
    return channel_.harvest();  // Empty: there is no telling how the run ended.
  }
  const RunResult result = result_of(reply);
  return reply.kind != Reply::Kind::kInterrupted ? std::optional{result} : std::nullopt;
}

RunResult Target::result_of(Reply reply) {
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

std::vector<Bytes> Target::program_tokens() const {
  std::vector<std::filesystem::path> files{file_.path};
  for (const std::string& library : channel_.map_layout().libraries) files.emplace_back(library);
  return read_tokens(files);
}

}  // namespace beagle
