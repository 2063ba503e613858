#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "engine/bugs/fault.h"
#include "engine/execution/sanitizers/sanitizers.h"

namespace beagle {

/// What is remembered of a build, to tell a rebuild of its program from another program later.
struct Likeness {
  /// Of the file's bytes; 0 if unknown.
  std::uint64_t hash = 0;
  std::uint64_t size = 0;
  Sanitizers sanitizers{};
  /// Samples of hashed traits, one sample for each kind: source files, functions, statements. A rebuild keeps
  /// half of at least one.
  std::vector<std::vector<std::uint32_t>> traits{};
  /// The traits are mere strings, which small programs share, so the size must be near too.
  bool vague = false;

  /// The little that a fault tells of the build that showed it.
  [[nodiscard]] static Likeness of(const Fault& fault);
};

[[nodiscard]] Json to_json(const Likeness& likeness);
[[nodiscard]] Likeness likeness_from_json(const Json& json);
[[nodiscard]] Sanitizers sanitizers_from_json(const Json& names);

/// A program's file as it is now. One that cannot be read has the hash 0.
class Program {
 public:
  explicit Program(const std::filesystem::path& path);

  [[nodiscard]] const Likeness& likeness() const { return likeness_; }
  /// Why its clean runs say nothing of what `earlier` did, to follow its name. Nothing if they do.
  [[nodiscard]] std::optional<std::string> unlike(const Likeness& earlier) const;

 private:
  Likeness likeness_;
  /// All of them, sorted.
  std::vector<std::uint32_t> traits_;
};

}  // namespace beagle
