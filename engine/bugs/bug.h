#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>

#include "base/bytes.h"
#include "base/json.h"
#include "engine/bugs/fault.h"
#include "engine/bugs/invocation.h"
#include "engine/execution/heads.h"

namespace beagle {

/// Kinds of bug that no run shows: crashes that do not repeat, and a bug whose report has been lost.
inline constexpr std::string_view kUnreproduced = "unreproduced-crash";
inline constexpr std::string_view kUnknownKind = "unknown";
/// Starts the signature of a bug that is known only from its report.txt.
inline constexpr std::string_view kLostSignature = "report of ";

/// The faults of one cause, shown by the worst of them.
struct Bug {
  /// Eight hexadecimal digits.
  std::string id;
  Fault fault;
  /// The smallest test known to give `fault`.
  Bytes input{};
  /// The files that showed the bug.
  std::set<std::string> found_in{};
  /// In Unix seconds.
  std::int64_t first_seen = 0;
  /// What last showed it, with the variables that it needs. Not known() for a bug that is only a report.txt.
  Invocation invocation{};
  /// A line for the shell that runs `input`.
  std::string command{};
  /// How often `input` showed the bug again. No tries means that this has not been measured yet.
  std::uint32_t reproduced = 0;
  std::uint32_t tries = 0;
  /// Minimising came to an end within its time.
  bool minimised = false;
  /// It is a hang whose input does end, after the hang limit.
  bool ends = false;
  /// For memory that every seed leaves at exit: the other places at which inputs leave some.
  std::set<std::string> also_at{};
  /// No input shows it any more.
  bool gone = false;
  /// It was not listed, or was gone, when the last campaign started.
  bool is_new = false;
  /// Why the last attempt could not tell whether it is still there, and the remedy. It stays open meanwhile.
  std::string not_checked{};
};

/// The program as its user built it survives the input, and the fault is no bad access. Such a fault fails a
/// gate only if its sanitizer has been named.
[[nodiscard]] bool is_advisory(const Fault& fault, const Invocation& invocation);

[[nodiscard]] bool is_bug_id(std::string_view text);
/// The same for the same signature, wherever and whenever it is found.
[[nodiscard]] std::string bug_id(std::string_view signature);

// These leave out the input. `usual` is the invocation of the bug's list.

[[nodiscard]] Json to_json(const Bug& bug, const Invocation& usual);
[[nodiscard]] Bug bug_from_json(const Json& json, const Invocation& usual);
/// What report_text() tells, which is enough to know the bug when a replay shows it.
[[nodiscard]] Bug bug_from_report(const std::string& id, std::string_view text);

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
