#include "engine/execution/checkup.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "base/text.h"
#include "engine/execution/launch.h"
#include "engine/execution/waiting.h"

namespace beagle {
namespace {

/// Puts the file's last access before its last change, so that reading or mapping it sets a new time.
bool backdate(int fd, struct stat& status) {
  if (::fstat(fd, &status) != 0) return false;
  const std::array<timespec, 2> times{{{status.st_mtim.tv_sec - 2, 0}, {0, UTIME_OMIT}}};
  return ::futimens(fd, times.data()) == 0 && ::fstat(fd, &status) == 0;
}

}  // namespace

void Checkup::before_run() {
  before_.reset();
  if (reading_settled_) return;
  const UniqueFd file{::open(input_file_.path().c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
  struct stat status {};
  if (!file || !backdate(file.get(), status) || status.st_size == 0) return;
  before_ = status;
  // Not every file system keeps the time of an access.
  char first = 0;
  if (::read(file.get(), &first, 1) == 1 && input_was_touched() && backdate(file.get(), *before_)) return;
  before_.reset();
  reading_settled_ = true;
}

bool Checkup::input_was_touched() const {
  struct stat now {};
  return ::stat(input_file_.path().c_str(), &now) != 0 || now.st_ino != before_->st_ino ||
         now.st_atim.tv_sec != before_->st_atim.tv_sec;
}

void Checkup::after_run(Reply ending) {
  if (ending.kind == Reply::Kind::kServerGone && !std::exchange(server_was_killed_, true)) {
    hooks_.notice(
        "The fork server dies whenever " + quote(options_.command.front()) +
        " runs certain inputs, so a crash in those runs cannot be seen. The program may kill its parent, or "
        "the machine may be out of memory.");
  }
  if (!before_ || reading_settled_) return;
  reading_settled_ = input_was_touched();
  const auto status = static_cast<int>(ending.word);
  if (reading_settled_ || ending.kind != Reply::Kind::kWord || !WIFEXITED(status)) return;
  reading_settled_ = true;
  hooks_.notice(format("%s exited with status %d without reading its input, so fuzzing may test nothing. ",
                       quote(options_.command.front()).c_str(), WEXITSTATUS(status)) +
                likely_cause() + " AFL_DEBUG_CHILD=1 shows what it prints.");
}

std::string Checkup::likely_cause() const {
  std::string cause =
      reads_stdin(options_)
          ? "The input is on standard input: if the program wants a file, put @@ among its arguments."
          : "Check its other arguments, that it has permission to open " +
                quote(input_file_.path().native()) +
                " (after any chroot or change of user), and that it needs nothing on standard input.";
  if (options_.skip_binary_check) cause += " A wrapper that reads the input itself needs --exec spawn.";
  if (!users_variable(options_, "LD_PRELOAD").value_or("").empty())
    cause += " The preloaded library (AFL_PRELOAD) may be to blame.";
  return cause;
}

void Checkup::timed_out(pid_t process) {
  if (timeouts_to_examine_ == 0) return;
  --timeouts_to_examine_;
  const std::optional<std::string> waiting = find_waiting(process);
  if (!waiting) return;
  timeouts_to_examine_ = 0;
  hooks_.notice(quote(options_.command.front()) + " timed out because it is waiting " + *waiting + ". " +
                kRemedyForWaiting);
}

}  // namespace beagle
