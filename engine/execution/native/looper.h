#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <optional>

#include "engine/execution/native/target.h"
#include "engine/execution/process/vital_signs.h"

namespace beagle {

/// A child of the fork server that runs many inputs. A new one is started whenever the last has ended.
class Looper {
 public:
  enum class Stop {
    /// No input was under way: the request is done, or the rest should be asked for again.
    kPaused,
    /// By itself, or killed for its use of memory.
    kDied,
    kTimedOut,
    kInterrupted,
  };

  struct Progress {
    Stop stop;
    /// The inputs before this one have records. Unless paused, this one's coverage is still in the map.
    std::uint32_t finished;
    /// For Target::result_of(), unless paused. kServerGone if nothing is known of that input's run.
    Reply ending{Reply::Kind::kServerGone};
  };

  explicit Looper(Target& target) : target_{target} {}

  /// Needs the batch loaded into the target's channel. Either finishes an input, or does not pause.
  /// `plain` is for the tasks that mutate.
  [[nodiscard]] Progress run(const wire::Request& request, std::chrono::nanoseconds timeout,
                             const MutationRequest::Plain& plain = {});

  /// Whether run() would use the process that it used last.
  [[nodiscard]] bool alive() const { return id_ != 0 && generation_ == target_.generation(); }
  /// Whether the last process got past its start-up.
  [[nodiscard]] bool warmed_up() const { return target_.channel().warm_at_ns() != 0; }
  /// `warning` is as for ServerLink::kill_child().
  void retire(int warning = 0);
  /// Needs alive(), and ends that: all further loopers are copies of this one, until the target is restarted.
  /// Gives false if it cannot be copied.
  [[nodiscard]] bool become_server();
  /// Needs alive().
  [[nodiscard]] std::chrono::nanoseconds time_used() const { return processor_time(id_); }

  /// What a fresh process needs on top of a timeout that suits a looper, which starts up only once.
  [[nodiscard]] std::chrono::nanoseconds start_up_allowance() const;

 private:
  [[nodiscard]] bool start();
  [[nodiscard]] Pulse pulse(std::chrono::nanoseconds timeout);
  [[nodiscard]] Reply carry_out(const wire::Request& request, std::chrono::nanoseconds timeout,
                                const MutationRequest::Plain& plain);
  [[nodiscard]] Reply go_on(std::chrono::nanoseconds timeout);
  [[nodiscard]] Reply serve_mutations(Reply reply, std::chrono::nanoseconds timeout,
                                      const MutationRequest::Plain& plain);
  void note_start_up_time();
  void see_out();
  /// Acts on the end of a wait. Leaves Progress::finished to the caller.
  [[nodiscard]] Progress settle(Reply reply);

  Target& target_;
  pid_t id_ = 0;
  std::uint64_t generation_ = 0;
  /// The input that was running at the last pulse.
  std::uint32_t watched_ = 0;
  std::chrono::steady_clock::time_point started_;
  std::optional<std::chrono::nanoseconds> quickest_start_up_;
};

[[nodiscard]] wire::Task task_for(Detail detail);

}  // namespace beagle
