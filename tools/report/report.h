#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "engine/bugs/bug_list.h"
#include "engine/source_coverage/source_coverage.h"
#include "tools/plot/history.h"
#include "tools/report/opened_code.h"
#include "tools/triage/gate.h"

namespace beagle {

/// All that afl-report has found out.
struct CampaignReport {
  BugList bugs;
  /// Of the whole campaign, and of each of its instances.
  History history{};
  std::vector<History> instances{};
  std::optional<SourceCoverage> coverage{};
  /// Under --fuzz-options.
  std::vector<KnownOption> learnt_options{};
  std::vector<OpenedCode::Option> options{};
  /// How many inputs were run for it.
  std::size_t inputs = 0;
  /// What each instance last ran, by its name.
  std::vector<std::pair<std::string, Invocation>> builds{};
  /// As checks_text() gives it.
  std::string checks{};
  /// Sentences on what is missing or doubtful, safe to print.
  std::vector<std::string> caveats{};
};

/// Runs `inputs` through `target`, equal ones once, and fills in the report's coverage, or says in a caveat
/// why it cannot.
void measure_coverage(CampaignReport& report, const TargetOptions& target,
                      const std::vector<std::filesystem::path>& inputs);

[[nodiscard]] std::string report_page(const CampaignReport& report, const Gate& gate);

/// "1,200 of 1,500 (80.0%)".
[[nodiscard]] std::string tally_text(const Tally& tally);
/// Safe to print.
[[nodiscard]] std::string function_name(const std::string& mangled);

}  // namespace beagle
