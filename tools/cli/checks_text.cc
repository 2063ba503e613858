#include "tools/cli/checks_text.h"

#include "base/text.h"
#include "tools/cli/layout.h"

namespace beagle {

std::string brief_checks(const Status& status) {
  std::vector<std::string> parts;
  for (const auto& [sanitizer, member] : kRunsBySanitizer) {
    if (status.*member > 0)
      parts.push_back(std::string{name_of(sanitizer)} + " " +
                      abbreviated(static_cast<double>(status.*member)));
  }
  if (parts.empty() && status.checked_runs > 0)
    parts.push_back(abbreviated(static_cast<double>(status.checked_runs)));
  const std::string runs = join(parts, ", ");
  return status.building.empty() ? runs : runs + (runs.empty() ? "" : "; ") + "building " + status.building;
}

std::string checks_text(const Status& status, Sanitizers wanted, const BugList* bugs) {
  const Sanitizers built_in = bugs != nullptr ? bugs->usual.build.sanitizers : Sanitizers{};
  std::vector<std::string> parts, missing;
  const auto add = [&](Sanitizer sanitizer, std::uint64_t runs) {
    const std::string name{name_of(sanitizer)};
    if (built_in.has(sanitizer)) {
      parts.push_back(name + " all");
    } else if (runs > 0) {
      parts.push_back(name + " " + with_commas(runs));
    } else if (wanted.has(sanitizer)) {
      missing.push_back(name);
    }
  };
  for (const auto& [sanitizer, member] : kRunsBySanitizer) add(sanitizer, status.*member);
  if (bugs == nullptr || !bugs->usual.detect_leaks)
    add(Sanitizer::kLeak, bugs != nullptr ? bugs->leak_checks : 0);
  if (parts.empty() && status.checked_runs > 0)
    parts.push_back("your builds " + with_commas(status.checked_runs));

  std::vector<std::string> sentences;
  if (!parts.empty()) sentences.push_back("Runs checked by sanitizers: " + join(parts, ", ") + ".");
  if (!missing.empty()) sentences.push_back("Not checked by: " + join(missing, ", ") + ".");
  if (!status.building.empty())
    sentences.push_back("A checking build was not ready (" + status.building +
                        "); a resume goes on with it.");
  if (status.unchecked_entries > 0) {
    sentences.push_back(
        count_of(status.unchecked_entries, "entry of the queue is", "entries of the queue are") +
        " left for a resume to check.");
  }
  return join(sentences, " ");
}

}  // namespace beagle
