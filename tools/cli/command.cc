#include "tools/cli/command.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "tools/cli/terminal.h"

namespace beagle {
namespace {

volatile std::sig_atomic_t stop_signalled = 0;

void report(std::string_view name, const Diagnosis& diagnosis) {
  const Terminal terminal = Terminal::of(STDERR_FILENO);
  std::string text = terminal.paint(Ink::kBad, std::string{name} + ": error: ") +
                     terminal.paint(Ink::kBold, diagnosis.problem) + "\n";
  for (const std::string& part : {diagnosis.cause, diagnosis.remedy}) {
    if (!part.empty()) text += "  " + part + "\n";
  }
  show(STDERR_FILENO, text);
}

/// Installs `handler` unless the signal is ignored, which is how nohup asks to be spared.
void handle(int signal, void (*handler)(int)) {
  struct sigaction action {};
  check(::sigaction(signal, nullptr, &action), "handle signals");
  if (signal == SIGHUP && action.sa_handler == SIG_IGN) return;
  action = {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  check(::sigaction(signal, &action, nullptr), "handle signals");
}

/// Undoes what a parent may have left: a closed standard stream, whose number the next file opened would
/// take, and an ignored SIGCHLD, under which children cannot be waited for.
void prepare_process() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(fd, F_GETFD) < 0) check(::open("/dev/null", O_RDWR), "open /dev/null");
  }
  handle(SIGCHLD, SIG_DFL);
}

}  // namespace

Diagnosis diagnose_current_exception() {
  try {
    throw;
  } catch (const UserError& error) {
    return error.diagnosis();
  } catch (const std::filesystem::filesystem_error& error) {
    return system_failure("use " + quote(error.path1().string()), error.code().value()).diagnosis();
  } catch (const std::bad_alloc&) {
    return system_failure("allocate memory", ENOMEM).diagnosis();
  } catch (const std::exception& error) {
    return {.problem = "Internal error: " + printable(error.what()),
            .cause = "This is a fault in Beagle.",
            .remedy = "Please report it, with the command that you ran."};
  }
}

int run_command(std::string_view name, int argc, char** argv, int (*body)(std::span<const std::string>)) {
  try {
    prepare_process();
    return body(std::vector<std::string>{argv + (argc > 0 ? 1 : 0), argv + argc});
  } catch (...) {
    report(name, diagnose_current_exception());
    return 1;
  }
}

void catch_stop_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) handle(signal, [](int) { stop_signalled = 1; });
  // A handler, unlike SIG_IGN, is not inherited by the programs that we start.
  for (const int signal : {SIGPIPE, SIGXFSZ}) handle(signal, [](int) {});
}

bool stop_requested() { return stop_signalled != 0; }

}  // namespace beagle
