#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "engine/observer.h"

// What a user would want to know about the target, and could not tell from the screen.
namespace beagle {

[[nodiscard]] bool has_sanitizer(const std::filesystem::path& program);

/// Names the libraries that `program` is linked to and that give no coverage, other than the system's own.
[[nodiscard]] std::optional<std::string> advice_on_libraries(const std::filesystem::path& program,
                                                             bool emulated);

/// Names the functions with the most unstable edges, once, when stability is first low.
class StabilityAdviser {
 public:
  explicit StabilityAdviser(std::filesystem::path program) : program_{std::move(program)} {}

  [[nodiscard]] std::optional<std::string> advice(const Interlude& campaign);

 private:
  std::filesystem::path program_;
  bool given_ = false;
};

}  // namespace beagle
