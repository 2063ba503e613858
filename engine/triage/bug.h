#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>

#include "base/bytes.h"
#include "base/json.h"
#include "engine/execution/executor.h"
#include "engine/triage/fault.h"

namespace beagle {

/// The faults of one cause, shown by the worst of them.
struct Bug {
  /// Eight hexadecimal digits.
  std::string id;
  Fault fault;
  /// The smallest input known to give `fault`.
  Bytes input{};
  /// The files that showed the bug.
  std::set<std::string> found_in{};
  /// In Unix seconds.
  std::int64_t first_seen = 0;
  /// A line for the shell that runs `input`.
  std::string command{};
  /// How often `input` showed the bug again. No tries means that this has not been measured yet.
  std::uint32_t reproduced = 0;
  std::uint32_t tries = 0;
  /// Minimising came to an end within its time.
  bool minimised = false;
  /// It was seen in afl-triage's sanitised build, not in the target itself.
  bool sanitised_build = false;
  /// No input shows it any more.
  bool gone = false;
};

[[nodiscard]] bool is_bug_id(std::string_view text);
/// The same for the same signature, wherever and whenever it is found.
[[nodiscard]] std::string bug_id(std::string_view signature);

/// Both leave out the input.
[[nodiscard]] Json to_json(const Bug& bug);
[[nodiscard]] Bug bug_from_json(const Json& json);

// These are safe to print.

/// "10 of 10 runs".
[[nodiscard]] std::string reliability_text(const Bug& bug);
/// "4 bytes, minimised".
[[nodiscard]] std::string input_text(const Bug& bug);
/// The stack, or the sanitizer's report, which holds it.
[[nodiscard]] std::string evidence_text(const Fault& fault);
/// The whole of report.txt.
[[nodiscard]] std::string report_text(const Bug& bug);

}  // namespace beagle
