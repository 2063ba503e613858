#pragma once

#include <string>
#include <vector>

#include "engine/status.h"
#include "tools/cli/terminal.h"

// A running campaign in words. docs/fuzzing.md explains each figure.
namespace beagle {

/// What the screen shows besides the status. Its text is safe to print.
struct ScreenView {
  /// False without triage.
  bool lists_bugs = false;
  /// A line for each open bug, the worst first.
  std::vector<std::string> bugs{};
  /// The target's own.
  Sanitizers built_in{};
  /// The edges, at even steps since this start.
  std::vector<std::uint32_t> trend{};
  std::string message{};
  bool shows_schedulers = false;
};

/// One frame, which fits `terminal` whatever its size.
[[nodiscard]] std::string status_screen(const Status& status, const ScreenView& view,
                                        const Terminal& terminal);
/// What would help most, in a sentence or two.
[[nodiscard]] std::string advice_for(const Status& status, const ScreenView& view);

/// For logs: what the campaign is set to do, and how far it has come.
[[nodiscard]] std::string opening_line(const Status& status);
[[nodiscard]] std::string status_line(const Status& status);

}  // namespace beagle
