#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/wire/libfuzzer.h"
#include "engine/evaluation/evaluator.h"

// The engine inside a harness, which carries out libFuzzer's command line. See llvm_mode/driver/engine.h.
namespace beagle::libfuzzer {

/// What the user asked of the harness.
struct Request {
  /// `arguments` must outlive it. The driver has named any flag that has no effect.
  explicit Request(std::span<const std::string> arguments);

  /// For running the harness as a target. `scratch` takes its sanitizer's reports.
  [[nodiscard]] EvaluatorOptions evaluator_options(const std::filesystem::path& scratch) const;
  /// Throws a UserError unless the inputs are folders, and there is one for artifacts.
  void require_folders() const;
  void require_artifact_folder() const;

  /// The harness with the user's arguments.
  std::vector<std::string> command;
  wire::libfuzzer::Flags flags;
  std::vector<std::filesystem::path> inputs;
};

/// Adds a newline, and writes to standard error, as libFuzzer does with all its output.
void say(std::string_view line);

/// For an Evaluator: they heed the stop signals, and say() what it notices.
[[nodiscard]] ExecutorHooks evaluator_hooks();

/// Says so, and gives libFuzzer's exit status for it.
int interrupted();

}  // namespace beagle::libfuzzer
