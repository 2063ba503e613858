#include "engine/execution/afl/afl_executor.h"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <utility>

#include "base/text.h"
#include "base/wire/afl.h"
#include "base/wire/protocol.h"
#include "engine/execution/process/start_up.h"

namespace beagle {

namespace afl = wire::afl;

AflExecutor::AflExecutor(const TargetOptions& options, TargetFile file, const SeenCoverage& seen,
                         ExecutorHooks hooks)
    : options_{options},
      file_{std::move(file)},
      hooks_{std::move(hooks)},
      mode_{file_.persistent ? ExecMode::kPersistent : ExecMode::kFork},
      input_file_{options},
      map_{wire::kMaxEdges},
      shared_input_{sizeof(std::uint32_t) + wire::kMaxInputSize},
      reader_{seen} {
  // Even to spawn it, since only the handshake tells the size of the map.
  start();
  edge_count_ = traits_.map_size.value_or(
      std::clamp(options.map_size.value_or(0), afl::kClassicMapSize, wire::kMaxEdges));
  if (options.mode == ExecMode::kFork || options.mode == ExecMode::kSpawn) mode_ = *options.mode;
  if (options.network) mode_ = ExecMode::kSpawn;  // The emulation would take its fork server for a daemon.
  if (mode_ == ExecMode::kSpawn) start();
  if (options.mode == mode_ || (options.mode == ExecMode::kPersistent && !options.network)) return;
  hooks_.notice(quote(options.command.front()) + " was built by another fuzzer's compiler, so it runs in " +
                std::string{name_of(mode_)} +
                " mode. Built with Beagle's afl-cc, it would run several times faster.");
}

void AflExecutor::start() {
  Reply hello = launch(-1);
  if (hello.kind == Reply::Kind::kServerGone && std::exchange(binding_, Binding::kLazy) == Binding::kEarly)
    hello = launch(-1);
  if (hello.kind != Reply::Kind::kWord) {
    throw failure_to_start(options_, file_.deferred, hello, *processes_->supervisor,
                           [this](int stderr_fd) { return launch(stderr_fd); });
  }
  traits_ = shake_hands(processes_->server, hello.word, quote(options_.command.front()));
  paused_child_ = 0;
  killed_last_child_ = false;
  std::fill_n(map_.data(), std::max(edge_count_, traits_.map_size.value_or(afl::kClassicMapSize)), 0);
}

Reply AflExecutor::launch(int stderr_fd) {
  const bool spawning = mode_ == ExecMode::kSpawn;
  TargetOptions options = options_;
  const auto set = [&](const std::string& name, long value) {
    options.environment.push_back(name + "=" + std::to_string(value));
  };
  set(afl::kMapVariable, map_.id());
  set("AFL_MAP_SIZE", wire::kMaxEdges);
  if (!spawning) set(afl::kInputVariable, shared_input_.id());
  if (!spawning && file_.persistent) set(afl::kPersistentVariable, 1);
  if (!spawning && file_.deferred) set(afl::kDeferredVariable, 1);

  processes_.reset();
  processes_ = std::make_unique<Processes>(options.resident_limit);
  std::optional<WorkingFolder>& scratch = input_file_.scratch();
  if (scratch) scratch->forget_start_up();
  input_file_.write({});
  ServerLink& server = processes_->server;
  const StandardStreams streams{options, input_file_, stderr_fd};
  processes_->supervisor.emplace(make_fuzzing_launch(options, file_.path, input_file_, binding_),
                                 streams.with({{server.control_end(), wire::kFreshServer.control},
                                               {server.status_end(), wire::kFreshServer.status}}),
                                 spawning ? Supervisor::Server::kSpawning : Supervisor::Server::kInTarget);
  server.handed_over();
  const Reply hello = await_hello(server, options, hooks_);
  processes_->supervisor->release_descriptors();
  if (scratch) scratch->keep_start_up();
  return hello;
}

void AflExecutor::deliver(ByteView input) {
  if (!traits_.shared_input) return input_file_.write(input);
  const auto size = static_cast<std::uint32_t>(input.size());
  std::memcpy(shared_input_.data(), &size, sizeof size);
  std::copy(input.begin(), input.end(), shared_input_.data() + sizeof size);
}

void AflExecutor::end_paused_child() {
  if (paused_child_ == 0) return;
  ::kill(std::exchange(paused_child_, 0),
         SIGKILL);  // The server has not reaped it, so the id is still its own.
  killed_last_child_ = true;
}

pid_t AflExecutor::start_run(ByteView input) {
  deliver(input);
  if (!traits_.shared_input) checkup_.before_run(input);
  const pid_t child = processes_->server.fork_child(std::exchange(killed_last_child_, false) ? 1 : 0);
  checkup_.after_fork(child);
  return child;
}

std::optional<RunResult> AflExecutor::run_one(ByteView input, std::chrono::milliseconds timeout) {
  pid_t child = 0;
  Reply reply{Reply::Kind::kServerGone};
  for (int attempt = 0; attempt < kAttemptsAtARun && reply.kind == Reply::Kind::kServerGone; ++attempt) {
    if (attempt > 0) start();
    child = start_run(input);
    reply = processes_->server.await(
        child,
        [timeout] {
          return Pulse{0, timeout};
        },
        hooks_.keep_going);
  }
  if (reply.kind == Reply::Kind::kTimedOut) checkup_.timed_out(child);
  checkup_.after_run(reply);
  ServerLink& server = processes_->server;
  const bool ended = reply.kind == Reply::Kind::kWord;
  paused_child_ = ended && WIFSTOPPED(static_cast<int>(reply.word)) ? child : 0;
  killed_last_child_ = !ended;
  if (reply.kind == Reply::Kind::kServerGone || (!ended && !server.kill_child(child))) start();
  if (mode_ != ExecMode::kPersistent) end_paused_child();
  const auto [outcome, signal] = ending_of(reply, file_.crash_exit_code);
  const RunResult result = reader_.read(map_.data(), edge_count_, outcome, signal);
  return reply.kind != Reply::Kind::kInterrupted ? std::optional{result} : std::nullopt;
}

void AflExecutor::run(Batch& batch, Detail detail, std::chrono::milliseconds timeout) {
  batch.clear_results();
  for (std::size_t index = 0; index < batch.size() && hooks_.batch_goes_on(); ++index) {
    const std::optional<RunResult> result = run_one(batch.input(index), timeout);
    if (!result) return;
    batch.add_result(as_much_as(detail, *result));
  }
}

std::optional<RunResult> AflExecutor::confirm(ByteView input, const RunResult& /*observed*/,
                                              std::chrono::milliseconds timeout) {
  end_paused_child();
  return run_one(input, timeout);
}

std::optional<RawCounts> AflExecutor::raw_counts(ByteView input, std::chrono::milliseconds timeout) {
  return reader_.with_counts([&] { return confirm(input, {}, timeout); });
}

}  // namespace beagle
