#include "engine/execution/start_up.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/files.h"
#include "base/text.h"

namespace beagle {
namespace {

using namespace std::chrono_literals;

/// What is waiting in the pipe, as one line.
std::string first_words(int fd) {
  std::array<char, 400> text{};
  const ssize_t size = std::max<ssize_t>(::read(fd, text.data(), text.size()), 0);
  std::string line{text.data(), static_cast<std::size_t>(size)};
  std::replace(line.begin(), line.end(), '\n', ' ');
  line.erase(line.find_last_not_of(' ') + 1);
  return line;
}

}  // namespace

StandardStreams::StandardStreams(const TargetOptions& options, const InputFile& input, int stderr_fd)
    : null_device_{open_file("/dev/null", O_RDWR)} {
  const auto output = [&](int own) { return options.show_output ? own : null_device_.get(); };
  streams_ = {{input.stdin_fd() >= 0 ? input.stdin_fd() : null_device_.get(), STDIN_FILENO},
              {output(STDOUT_FILENO), STDOUT_FILENO},
              {stderr_fd >= 0 ? stderr_fd : output(STDERR_FILENO), STDERR_FILENO}};
}

std::vector<Handover> StandardStreams::with(std::initializer_list<Handover> others) const {
  std::vector<Handover> all = streams_;
  all.insert(all.end(), others);
  return all;
}

Reply await_hello(ServerLink& server, const TargetOptions& options, const ExecutorHooks& hooks) {
  constexpr auto kSlice = 100ms;
  for (auto waited = 0ms; waited < options.start_limit; waited += kSlice) {
    const Reply reply = server.receive(kSlice);
    if (reply.kind != Reply::Kind::kTimedOut) return reply;
    // A stop that is asked for during an ordinary start should not be reported as the program's failure.
    if (waited >= 1s && !hooks.keep_going()) break;
  }
  return {Reply::Kind::kTimedOut};
}

UserError failure_to_start(const TargetOptions& options, bool deferred, Reply reply,
                           const std::function<Reply(int)>& launch) {
  const std::string name = quote(options.command.front());
  const std::string goal = deferred ? "the end of its initialisation" : "main()";
  const std::string try_alone = "Run the same command by itself, on one of the seeds, to see what it needs.";
  if (reply.kind == Reply::Kind::kTimedOut) {
    return UserError{{.problem = name + " did not get to " + goal + " in time.",
                      .cause = "Its start-up code is slow, or waits for something.",
                      .remedy = try_alone + " AFL_FORKSRV_INIT_TMOUT sets the limit, in milliseconds."}};
  }
  std::array<int, 2> ends{};
  check(::pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK), "create a pipe to the target");
  const UniqueFd listener{ends[0]};
  const UniqueFd speaker{ends[1]};
  launch(speaker.get());
  const std::string said = first_words(listener.get());
  const std::string silent_cause =
      options.skip_binary_check ? "It crashed or exited while starting, or runs nothing that is instrumented."
                                : "It crashed or exited while starting, without a message.";
  return UserError{
      {.problem = name + " ended before it got to " + goal + ".",
       .cause = said.empty() ? silent_cause : "It said: " + quote(said) + ".",
       .remedy = options.memory_limit ? "Raise the memory limit (-m), or leave it out." : try_alone}};
}

UserError server_keeps_dying(const TargetOptions& options) {
  return UserError{
      {.problem = "The fork server in " + quote(options.command.front()) + " keeps dying.",
       .cause = "The machine may be out of memory or processes, or the program kills its parent.",
       .remedy = "Check 'free' and 'ulimit -u', or try --exec spawn."}};
}

}  // namespace beagle
