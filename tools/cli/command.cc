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

void report(std::string_view name, const Diagnosis& diagnosis) {
  const Terminal terminal = Terminal::of(STDERR_FILENO);
  std::string text = terminal.paint(Ink::kBad, std::string{name} + ": error: ") +
                     terminal.paint(Ink::kBold, diagnosis.problem) + "\n";
  for (const std::string& part : {diagnosis.cause, diagnosis.remedy}) {
    if (!part.empty()) text += "  " + part + "\n";
  }
  show(STDERR_FILENO, text);
}

/// Undoes what a parent may have left: a closed standard stream, whose number the next file opened would
/// take, and an ignored SIGCHLD, under which children cannot be waited for.
void prepare_process() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(fd, F_GETFD) < 0) check(::open("/dev/null", O_RDWR), "open /dev/null");
  }
  if (std::signal(SIGCHLD, SIG_DFL) == SIG_ERR) throw system_failure("handle signals");
}

}  // namespace

int run_command(std::string_view name, int argc, char** argv, int (*body)(std::span<const std::string>)) {
  try {
    prepare_process();
    return body(std::vector<std::string>{argv + (argc > 0 ? 1 : 0), argv + argc});
  } catch (...) {
    report(name, diagnose_current_exception());
    return 1;
  }
}

}  // namespace beagle
