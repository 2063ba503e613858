#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_set>

#include "base/state.h"
#include "base/unique_fd.h"
#include "engine/campaign.h"

// Carries a worker's calls to its observer over a socket, to the process that shows the whole campaign.
namespace beagle {

/// All that a campaign calls.
class WorkerListener : public CampaignObserver, public BugKeeper {};

/// The worker's end.
class WorkerReporter : public WorkerListener {
 public:
  explicit WorkerReporter(int socket) : socket_{socket} {}

  void notice(const std::string& message) override;
  void warning(const std::string& message) override;
  void resuming(const std::filesystem::path& /*folder*/) override {}
  void seed_crashed(const std::filesystem::path& path, ByteView bytes) override;
  void loading(std::size_t done, std::size_t total) override;
  void progress(const Status& status) override;
  void finding(FindingKind kind, const std::filesystem::path& path) override;
  void crash_passed_over(ByteView input, const RunResult& crash) override;
  void builds_changed(const CheckingBuilds& builds) override;
  bool stop_requested() override;
  bool take_skip_request() override;

  /// One of these is the last call.
  void finished(const CampaignResult& result);
  void failed(const Diagnosis& diagnosis);

 private:
  void send(const StateWriter& message) const;

  int socket_;
  std::chrono::steady_clock::time_point next_loading_{};
  /// The paths of the crashes that were passed on.
  std::unordered_set<std::uint64_t> crash_paths_;
};

/// What a worker process has said of itself.
struct WorkerNews {
  std::size_t loaded = 0;
  std::size_t to_load = 0;
  /// Set once it is fuzzing.
  std::optional<Status> status;
  std::optional<StopReason> stop_reason;
  std::optional<Diagnosis> failure;
};

/// The other end.
class WorkerLink {
 public:
  explicit WorkerLink(UniqueFd socket) : socket_{std::move(socket)} {}

  [[nodiscard]] int fd() const { return socket_.get(); }
  [[nodiscard]] const WorkerNews& news() const { return news_; }

  /// Reads once, when fd() is ready. Messages and findings go to `listener`. False when the worker is gone.
  bool receive(WorkerListener& listener);

 private:
  void dispatch(StateReader& in, WorkerListener& listener);

  UniqueFd socket_;
  Bytes received_;
  WorkerNews news_;
};

}  // namespace beagle
