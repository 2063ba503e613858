#include "engine/execution/native/mutator_health.h"

#include <sys/wait.h>

#include <algorithm>
#include <cinttypes>
#include <cstring>

#include "base/text.h"

namespace beagle {
namespace {

std::string describe(Reply ending) {
  if (ending.kind == Reply::Kind::kTimedOut) return "hung";
  if (ending.kind == Reply::Kind::kOutOfMemory) return "ran out of memory";
  const auto status = static_cast<int>(ending.word);
  if (WIFSIGNALED(status))
    return format("crashed with signal %d (%s)", WTERMSIG(status), ::strsignal(WTERMSIG(status)));
  return format("exited with status %d", WEXITSTATUS(status));
}

}  // namespace

void MutatorHealth::failed(ByteView input, Reply ending) {
  const std::string mutator = format("The custom mutator (%s) of ", function_) + target_.quoted_name();
  if (++failures_ == 1) {
    constexpr std::size_t kMostShown = 200;
    target_.hooks().notice(
        mutator + " " + describe(ending) + format(" on a queue entry of %zu bytes: ", input.size()) +
        quote(as_text(input.first(std::min(input.size(), kMostShown)))) +
        (input.size() > kMostShown ? "..." : ".") + " AFL_DEBUG_CHILD=1 shows what it prints.");
  }
  // Each hang costs a second, so fewer of them are enough.
  const std::uint64_t enough = ending.kind == Reply::Kind::kTimedOut ? 6 : 24;
  if (failures_ < enough || failures_ < 4 * successes_) return;
  given_up_ = true;
  target_.hooks().notice(mutator + format(" has failed in %" PRIu64 " of %" PRIu64
                                          " calls, and is no longer used.",
                                          failures_, failures_ + successes_));
}

}  // namespace beagle
