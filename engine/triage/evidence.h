#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/wire/stack_printer.h"
#include "engine/triage/fault.h"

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

/// The fault in the last sanitizer's report in `errors`, with its frames and text as printed.
[[nodiscard]] std::optional<Fault> sanitizer_fault(std::string_view errors);

/// The fault of a program that died of `printed.signal` after writing `errors`, with its frames as printed.
[[nodiscard]] Fault signal_fault(const PrintedStack& printed, std::string_view errors);

/// The last few lines.
[[nodiscard]] std::string tail_of(std::string_view text);

}  // namespace beagle
