#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/files.h"
#include "engine/campaign.h"

namespace beagle::test {

/// One run of a target that is a function in the test.
struct FakeRun {
  std::string_view input;
  /// The inputs that this process has run before.
  const std::vector<std::string>& earlier;
  std::map<std::uint32_t, std::uint32_t> counts{{0, 1}};
  Outcome outcome = Outcome::kOk;
  /// It is a confirmation, which has the hang limit in place of the timeout.
  bool patient = false;

  void hit(std::size_t edge) { ++counts[static_cast<std::uint32_t>(edge)]; }
  void crash() { outcome = Outcome::kCrash; }
  void hang() { outcome = Outcome::kTimeout; }
  /// Hits an edge from `first_edge` on for each leading byte of `word` that the input has. True if it has
  /// all.
  bool climb(std::string_view word, std::size_t first_edge = 1);
};

using FakeProgram = std::function<void(FakeRun&)>;

/// Campaigns on a FakeProgram, in a folder of their own.
class FakeCampaign : public testing::Test, public CampaignObserver {
 protected:
  FakeCampaign();

  void add_seed(const std::string& name, const std::string& bytes);
  /// Runs a campaign with new schedulers, as a command would.
  Status fuzz(std::uint64_t runs);
  /// The text of the UserError that fuzz() ends with.
  std::string failure(std::uint64_t runs = 100);

  /// The contents of a subfolder of the output, by file name.
  [[nodiscard]] std::map<std::string, std::string> files(const std::string& folder) const;
  [[nodiscard]] std::string output_text(const std::string& name) const;
  /// A value in fuzzer_stats.
  [[nodiscard]] std::string stat(const std::string& key) const;

  void notice(const std::string& message) override { messages += message + "\n"; }
  void warning(const std::string& message) override { messages += message + "\n"; }
  bool stop_requested() override { return stop; }

  TemporaryDirectory scratch;
  std::filesystem::path seeds = scratch.path() / "in";
  CampaignOptions options;
  SchedulerOptions scheduling;
  FakeProgram program = [](FakeRun&) {};
  /// The target's process lives on from one input to the next, as a harness's does.
  bool persistent = false;
  /// The harness's own mutator, if it has one.
  std::function<std::string(std::string_view)> harness_mutator;
  /// What the target says that it compared, whatever the input.
  std::vector<Comparison> logged;
  /// Hears what the seed scheduler does of the stages, in visits and between them.
  std::function<void(const StageReport&)> on_stage;
  bool stop = false;

  std::string messages;
  StopReason reason = StopReason::kRequested;
  /// What the target has seen, over all campaigns.
  std::uint64_t target_runs = 0;
  std::uint64_t fresh_runs = 0;
  std::uint64_t batches = 0;
  std::size_t last_batch_size = 0;

 private:
  class FakeExecutor;
  class Eavesdropper;
};

}  // namespace beagle::test
