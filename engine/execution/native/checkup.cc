#include "engine/execution/native/checkup.h"

#include <sys/wait.h>

#include <utility>

#include "base/process.h"
#include "base/text.h"
#include "engine/execution/process/launch.h"
#include "engine/execution/process/start_up.h"
#include "engine/execution/process/target_file.h"
#include "engine/execution/process/waiting.h"

namespace beagle {

void Checkup::before_run(ByteView input) {
  watching_ = !reading_settled_ && !input.empty();
  if (watching_ && !input_file_.watch()) reading_settled_ = true;
}

void Checkup::after_fork(pid_t child) {
  failed_forks_ = child == 0 ? failed_forks_ + 1 : 0;
  if (failed_forks_ > 10 * kAttemptsAtARun) throw server_keeps_dying(options_);
}

bool Checkup::ignored_input(Reply ending) const {
  const auto status = static_cast<int>(ending.word);
  return watching_ && !reading_settled_ && ending.kind == Reply::Kind::kWord && WIFEXITED(status) &&
         !input_file_.was_read();
}

void Checkup::after_run(Reply ending) {
  if (ending.kind == Reply::Kind::kServerGone && !std::exchange(server_was_killed_, true)) {
    hooks_.notice(
        "The fork server dies whenever " + quote(options_.command.front()) +
        " runs certain inputs, so a crash in those runs cannot be seen. The program may kill its parent, or "
        "the machine may be out of memory.");
  }
  if (!ignored_input(ending)) {
    if (watching_ && !reading_settled_) reading_settled_ = input_file_.was_read();
    return;
  }
  reading_settled_ = true;
  const auto status = static_cast<int>(ending.word);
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
                " (after any chroot or change of user), and that it needs no terminal. Its standard input is "
                "empty; a wrapper script can redirect that.";
  if (!users_variable(options_, "LD_PRELOAD").value_or("").empty())
    cause += " The preloaded library (AFL_PRELOAD) may be to blame.";
  if (sanitizers_of(find_program(options_.command.front()).value_or("")).reserve_address_space())
    cause += " If it needs over 2 GB in one block, add max_allocation_size_mb=0 to its sanitizer's options.";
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
