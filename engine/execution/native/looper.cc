#include "engine/execution/native/looper.h"

#include <algorithm>
#include <utility>

namespace beagle {

using namespace std::chrono_literals;

wire::Task task_for(Detail detail) {
  if (detail == Detail::kNovelty) return wire::Task::kTestNovelty;
  return detail == Detail::kPathHash ? wire::Task::kHashPaths : wire::Task::kTrace;
}

bool Looper::start() {
  target_.channel().reset_warm_at();
  target_.input_file().write({});  // A looper learns which file is the input by looking at it.
  target_.channel().orders().spawning_looper = true;
  started_ = std::chrono::steady_clock::now();
  generation_ = target_.generation();
  id_ = target_.looper_server().fork_child();
  return id_ != 0;
}

void Looper::retire(int warning) {
  if (alive() && !target_.looper_server().kill_child(id_, warning)) target_.restart();
  id_ = 0;
}

bool Looper::become_server() {
  target_.channel().orders().request = {wire::Task::kServe, 0, 1, 0, 0};
  target_.looper_server().send(wire::kStart);
  const Reply reply = target_.looper_server().receive(10s);
  if (reply.kind != Reply::Kind::kWord) target_.restart();
  id_ = 0;
  return reply.kind == Reply::Kind::kWord && reply.word == wire::kPaused;
}

// The code after a loop gets to run, so that it can clean up.
void Looper::see_out() {
  if (target_.looper_server().receive(1s).kind == Reply::Kind::kWord) id_ = 0;
  retire();
}

std::chrono::nanoseconds Looper::start_up_allowance() const {
  return quickest_start_up_ ? 2 * *quickest_start_up_ : 1s + 2 * target_.time_to_spawn();
}

void Looper::note_start_up_time() {
  const auto took = std::chrono::nanoseconds{target_.channel().warm_at_ns()} - started_.time_since_epoch();
  if (took > 0ns && took < quickest_start_up_.value_or(1h)) quickest_start_up_ = took;
}

Pulse Looper::pulse(std::chrono::nanoseconds timeout) {
  const bool warm = warmed_up();
  watched_ = target_.channel().finished();
  const std::uint64_t mark = (std::uint64_t{watched_} + 1) << 1 | (warm ? 1U : 0U);
  return {mark, (warm ? timeout : timeout + start_up_allowance()) + target_.translation_allowance()};
}

Looper::Progress Looper::settle(Reply reply) {
  Progress progress{Stop::kDied, 0, reply};
  if (reply.kind == Reply::Kind::kServerGone) {
    target_.restart();
  } else if (reply.kind != Reply::Kind::kWord) {
    if (reply.kind == Reply::Kind::kTimedOut) target_.checkup().timed_out(id_);
    retire(target_.warning_signal());
    if (reply.kind == Reply::Kind::kTimedOut) progress.stop = Stop::kTimedOut;
    if (reply.kind == Reply::Kind::kInterrupted) progress.stop = Stop::kInterrupted;
  } else if (reply.word == wire::kPaused || reply.word == wire::kRetiring) {
    if (reply.word == wire::kRetiring) see_out();
    progress.stop = Stop::kPaused;
  } else {
    id_ = 0;
  }
  return progress;
}

Reply Looper::go_on(std::chrono::nanoseconds timeout) {
  target_.looper_server().send(wire::kStart);
  return target_.looper_server().await(
      id_, [this, timeout] { return pulse(timeout); }, [this] { return target_.hooks().batch_goes_on(); });
}

/// A mutator that asks for ever never keeps us waiting, so its time is taken here.
Reply Looper::serve_mutations(Reply reply, std::chrono::nanoseconds timeout,
                              const MutationRequest::Plain& plain) {
  Channel& channel = target_.channel();
  std::optional<std::uint32_t> index;
  std::uint64_t calls = 0;
  std::chrono::nanoseconds time_before{};
  while (reply.kind == Reply::Kind::kWord && reply.word == wire::kWantsMutation) {
    constexpr std::uint64_t kCallsPerLook = 1024;
    if (const std::uint32_t now = channel.finished(); std::exchange(index, now) != now) calls = 0;
    if (++calls == kCallsPerLook) time_before = time_used();
    if (!plain || (calls % kCallsPerLook == 0 && time_used() - time_before > timeout)) {
      watched_ = *index;
      return {Reply::Kind::kTimedOut};
    }
    channel.answer_for_mutation(
        [&](std::uint8_t* room, std::uint32_t size) { return plain(*index, room, size); });
    reply = go_on(timeout);
  }
  return reply;
}

Reply Looper::carry_out(const wire::Request& request, std::chrono::nanoseconds timeout,
                        const MutationRequest::Plain& plain) {
  Channel& channel = target_.channel();
  channel.orders().request = request;
  channel.reset_progress(request.first);
  if (!alive() && !start()) return {Reply::Kind::kServerGone};
  const Reply reply = serve_mutations(go_on(timeout), timeout, plain);
  note_start_up_time();
  return reply;
}

Looper::Progress Looper::run(const wire::Request& request, std::chrono::nanoseconds timeout,
                             const MutationRequest::Plain& plain) {
  Channel& channel = target_.channel();
  Reply reply = carry_out(request, timeout, plain);
  if (target_.restart_if_binding_failed()) reply = carry_out(request, timeout, plain);

  Progress progress = settle(reply);
  progress.finished = channel.finished();
  if (progress.finished < request.first || progress.finished > request.end ||
      (progress.stop == Stop::kPaused && progress.finished == request.first)) {
    retire();  // It has scribbled over its report, or left its loop without running anything.
    return {progress.stop == Stop::kInterrupted ? Stop::kInterrupted : Stop::kDied, request.first};
  }
  // The slow input may have ended just before the kill, and the next one is not to blame.
  const bool moved_on = progress.stop == Stop::kTimedOut && progress.finished != watched_;
  if (progress.stop != Stop::kPaused && (moved_on || progress.finished == request.end)) {
    channel.harvest();
    progress.stop = Stop::kPaused;
  }
  return progress;
}

}  // namespace beagle
