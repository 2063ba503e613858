#pragma once

#include <set>
#include <span>
#include <string>

#include "engine/bugs/symbolizer.h"
#include "tools/libfuzzer/request.h"

namespace beagle::libfuzzer {

/// How the harness ended, when it ran alone.
struct Ending {
  enum class Kind { kClean, kCrash, kLeak, kTimeout, kOutOfMemory };

  Kind kind = Kind::kClean;
  int status = 0;
  /// Its standard error.
  std::string report{};

  /// Equal for one fault of one build, if the reports have no symbols.
  [[nodiscard]] std::string signature() const;
};

/// Has the harness replay inputs in the user's own environment. So a report and an exit status are those
/// that libFuzzer's process would have ended with.
class Reproducer {
 public:
  /// `request` must outlive it. `scratch` is that of Request::evaluator_options().
  Reproducer(const Request& request, std::filesystem::path scratch)
      : request_{request}, scratch_{std::move(scratch)} {}

  /// Runs `inputs` in one process, without symbols. Clean if a stop is requested meanwhile.
  [[nodiscard]] Ending try_out(std::span<const Bytes> inputs);

  /// For a fault that has been `seen` at the last of `inputs`: prints its report, and writes that input to a
  /// file that is named after the fault. Never gives a clean ending.
  Ending report(std::span<const Bytes> inputs, Ending::Kind seen);

  /// Prints what is new among the undefined behaviour that fuzzed runs have reported and survived.
  void relay_reports();

  /// Gives the file, which is `name` unless the user has chosen another.
  std::filesystem::path write_artifact(const std::string& name, ByteView input) const;

  /// Runs the folders' files for the sake of a profile, if the harness writes one: fuzzed processes are
  /// killed.
  void feed_profile(std::span<const std::filesystem::path> folders);

 private:
  [[nodiscard]] Ending run(const std::string& purpose, bool with_symbols) const;
  [[nodiscard]] std::filesystem::path lay_out(std::span<const Bytes> inputs) const;
  [[nodiscard]] Ending without_replay(Ending::Kind seen) const;
  void print(std::string_view report);

  const Request& request_;
  const std::filesystem::path scratch_;
  Symbolizer symbolizer_;
  std::set<std::string, std::less<>> relayed_;
  /// What a sanitizer said last as it ended a fuzzed run.
  std::string last_words_;
};

}  // namespace beagle::libfuzzer
