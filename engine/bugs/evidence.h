#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/wire/stack_printer.h"
#include "engine/bugs/fault.h"

// Reads what a failing program printed. A program can print anything, so all of it is only text.
namespace beagle {

[[nodiscard]] std::vector<std::string_view> lines_of(std::string_view text);

/// The module and address in a line such as "#3 0x4f2 (/bin/a+0x4f2)".
[[nodiscard]] std::optional<Frame> parse_frame(std::string_view line);

/// One record of the stack printer.
struct PrintedStack {
  int signal = 0;
  /// Only for a fault whose address the processor reported.
  std::optional<std::uint64_t> address;
  wire::Access access = wire::Access::kUnknown;
  std::uint64_t stack_pointer = 0;
  std::vector<Frame> frames;
};

[[nodiscard]] std::vector<PrintedStack> parse_printed_stacks(std::string_view text);

/// The report that a sanitizer wrote among the stack printer's records, if any.
[[nodiscard]] std::string diverted_report(std::string_view stacks);

/// `report` with one line for each frame, where a sanitizer that symbolised gave one for each inlined call.
[[nodiscard]] std::string without_inlined_frames(std::string_view report);

/// The fault in the last sanitizer's report in `errors`, even if that breaks off, with its frames and text as
/// printed.
[[nodiscard]] std::optional<Fault> sanitizer_fault(std::string_view errors);

/// The reports of a build that goes on after each, in order. Every place that has leaked makes one: those of
/// direct leaks, or of indirect ones if there are none.
[[nodiscard]] std::vector<std::string> split_reports(std::string_view text);

/// The fault of a program that died of `printed.signal` after writing `errors`. Frames with names make it
/// surer.
[[nodiscard]] Fault signal_fault(const PrintedStack& printed, std::string_view errors);

/// Renames a bad access that happened within free() and its like. Needs frames with names.
void recognise_bad_free(Fault& fault);

/// Renames an abort whose last words name its class, as include/beagle/failure.h says.
void recognise_named_failure(Fault& fault);

/// Whether a sanitizer says that it has refused a block which only our limit forbids, and not its own.
[[nodiscard]] bool refused_huge_allocation(std::string_view reports);

/// The line in which a sanitizer says that it has failed itself. Empty if there is none.
[[nodiscard]] std::string_view sanitizer_failure(std::string_view text);
/// The same for the loader, or for execve().
[[nodiscard]] std::string_view loader_failure(std::string_view errors);

/// The last few lines.
[[nodiscard]] std::string tail_of(std::string_view text);

}  // namespace beagle
