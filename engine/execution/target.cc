#include "engine/execution/target.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace beagle {
namespace {

using namespace std::chrono_literals;

/// Loading and static constructors, on a busy machine, with a sanitizer.
constexpr auto kStartLimit = 30s;

/// AFL's convention for MemorySanitizer.
constexpr int kMemorySanitizerExitCode = 86;

bool is_hello(Reply reply) {
  return reply.kind == Reply::Kind::kWord && (reply.word & ~wire::kTraits) == wire::kHello;
}

/// What is waiting in the pipe, as one safe line.
std::string first_words(int fd) {
  std::array<char, 400> text{};
  const ssize_t size = std::max<ssize_t>(::read(fd, text.data(), text.size()), 0);
  std::string line{text.data(), static_cast<std::size_t>(size)};
  std::replace(line.begin(), line.end(), '\n', ' ');
  line.erase(line.find_last_not_of(' ') + 1);
  return line;
}

}  // namespace

Target::Target(const TargetOptions& options, TargetFile file, const SeenCoverage& seen, ExecutorHooks hooks)
    : file_{std::move(file)},
      hooks_{std::move(hooks)},
      input_file_{options},
      launch_{make_launch(options, file_.path, input_file_.path())},
      channel_{seen} {
  if (options.memory_limit && (file_.address_sanitizer || file_.memory_sanitizer)) {
    throw UserError{
        {.problem = quoted_name() + " cannot start under a memory limit.",
         .cause = "Its sanitizer reserves terabytes of address space, and -m limits address space.",
         .remedy = "Leave out -m, or give '-m none'."}};
  }
  wire::Setup& setup = channel_.orders().setup;
  const std::string& path = input_file_.path().native();
  if (path.size() >= sizeof setup.input_path) throw system_failure("use " + quote(path), ENAMETOOLONG);
  path.copy(setup.input_path, path.size());
  std::memcpy(setup.signature, BEAGLE_RUNTIME_SIGNATURE, sizeof setup.signature);
  setup.input_on_stdin = input_file_.stdin_fd() >= 0;
  setup.crash_exit_code = file_.memory_sanitizer ? kMemorySanitizerExitCode : -1;
}

std::string Target::quoted_name() const { return quote(launch_.arguments.front()); }

void Target::start(wire::ForkPoint fork_point, wire::WorkerKind worker) {
  channel_.orders().setup.fork_point = fork_point;
  channel_.orders().setup.worker = worker;
  const Reply hello = launch(-1);
  if (!is_hello(hello)) explain_failure_to_start(hello);
  traits_ = hello.word & wire::kTraits;
  read_input_early_ = input_file_.stdin_was_read();
  channel_.harvest();  // What ran before the fork point is not any input's doing.
}

Reply Target::launch(int stderr_fd) {
  processes_.reset();
  processes_ = std::make_unique<Processes>();
  ++generation_;
  input_file_.write(as_bytes("\n"));  // Not empty, so that reading it shows.
  const UniqueFd null_device = open_file("/dev/null", O_RDWR);
  const auto or_null = [&](int fd) { return fd >= 0 ? fd : null_device.get(); };
  auto& [fresh, workers, supervisor] = *processes_;
  std::vector<Handover> descriptors{
      {or_null(input_file_.stdin_fd()), STDIN_FILENO},
      {null_device.get(), STDOUT_FILENO},
      {or_null(stderr_fd), STDERR_FILENO},
      {channel_.orders_fd(), wire::kOrdersFd},
      {channel_.seen_fd(), wire::kSeenFd},
      {channel_.report_fd(), wire::kReportFd},
      {channel_.coverage_fd(), wire::kCoverageFd},
      {fresh.control_end(), wire::kFreshServer.control},
      {fresh.status_end(), wire::kFreshServer.status},
  };
  const bool spawning = channel_.orders().setup.fork_point == wire::ForkPoint::kNone;
  if (!spawning) {
    descriptors.push_back({workers.control_end(), wire::kWorkerServer.control});
    descriptors.push_back({workers.status_end(), wire::kWorkerServer.status});
  }
  supervisor.emplace(launch_, descriptors,
                     spawning ? Supervisor::Server::kSpawning : Supervisor::Server::kInTarget,
                     input_file_.private_folder());
  fresh.handed_over();
  workers.handed_over();

  constexpr auto kSlice = 100ms;
  for (auto waited = 0ms; waited < kStartLimit; waited += kSlice) {
    const Reply reply = fresh.receive(kSlice);
    if (reply.kind != Reply::Kind::kTimedOut) return reply;
    if (waited >= 1s && !hooks_.keep_going()) break;
  }
  return {Reply::Kind::kTimedOut};
}

void Target::explain_failure_to_start(Reply reply) {
  const bool deferred = channel_.orders().setup.fork_point == wire::ForkPoint::kDeferred;
  const std::string goal = deferred ? "the end of its initialisation" : "main()";
  std::string remedy = "Run the same command by itself, on one of the seeds, to see what it needs.";
  if (reply.kind == Reply::Kind::kTimedOut) {
    throw UserError{{.problem = quoted_name() + " did not get to " + goal + " in time.",
                     .cause = "Its start-up code is stuck, or waits for something.",
                     .remedy = remedy}};
  }
  // Once more, to hear what it says.
  std::array<int, 2> ends{};
  check(::pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK), "create a pipe to the target");
  const UniqueFd listener{ends[0]};
  const UniqueFd speaker{ends[1]};
  static_cast<void>(launch(speaker.get()));
  const std::string said = first_words(listener.get());
  if (launch_.memory_limit) remedy = "Raise the memory limit (-m), or leave it out.";
  throw UserError{{.problem = quoted_name() + " ended before it got to " + goal + ".",
                   .cause = said.empty() ? "It crashed or exited while starting, without a message."
                                         : "It said: " + quote(said) + ".",
                   .remedy = remedy}};
}

pid_t Target::fork_fresh() {
  const pid_t child = processes_->fresh_server.fork_child();
  if (child == 0) restart();
  return child;
}

std::optional<RunResult> Target::run_fresh(ByteView input, std::chrono::nanoseconds timeout) {
  if (file_.persistent) {
    std::copy(input.begin(), input.end(), channel_.orders().fresh_input);
    channel_.orders().fresh_size = static_cast<std::uint32_t>(input.size());
  }
  pid_t child = 0;
  for (int attempt = 0; attempt < 3 && child == 0; ++attempt) {
    input_file_.write(input);
    child = fork_fresh();
  }
  if (child == 0) {
    throw UserError{
        {.problem = "The fork server in " + quoted_name() + " keeps dying.",
         .cause = "The machine may be out of memory or processes, or the program kills its parent.",
         .remedy = "Check 'free' and 'ulimit -u', or try --exec spawn."}};
  }

  ServerLink& server = processes_->fresh_server;
  const Reply reply = server.await(
      child,
      [timeout] {
        return Pulse{0, timeout};
      },
      hooks_.keep_going);
  if (reply.kind == Reply::Kind::kWord) return result_of(static_cast<int>(reply.word));
  if (reply.kind == Reply::Kind::kServerGone || !server.kill_child(child)) {
    restart();
    return channel_.harvest();  // Empty: there is no telling how the run ended.
  }
  const RunResult result = channel_.harvest(Outcome::kTimeout);
  return reply.kind == Reply::Kind::kTimedOut ? std::optional{result} : std::nullopt;
}

RunResult Target::result_of(int status) {
  if (WIFSIGNALED(status)) return channel_.harvest(Outcome::kCrash, WTERMSIG(status));
  const bool reported = WEXITSTATUS(status) == channel_.orders().setup.crash_exit_code;
  return channel_.harvest(reported ? Outcome::kCrash : Outcome::kOk);
}

std::vector<StackFrame> Target::crash_stack(ByteView input, std::chrono::nanoseconds timeout) {
  channel_.orders().record_stack = true;
  const std::optional<RunResult> result = run_fresh(input, timeout);
  channel_.orders().record_stack = false;
  std::vector<StackFrame> stack = channel_.take_stack();
  if (!result || result->outcome != Outcome::kCrash) stack.clear();
  return stack;
}

}  // namespace beagle
