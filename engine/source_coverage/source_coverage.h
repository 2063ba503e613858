#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "engine/source_coverage/source_map.h"

namespace beagle {

/// How much of something was reached.
struct Tally {
  std::size_t reached = 0;
  std::size_t total = 0;

  void add(bool hit) { *this += {hit ? 1U : 0U, 1}; }
  void operator+=(const Tally& other) {
    reached += other.reached;
    total += other.total;
  }
};

/// Counts are of inputs, not of executions. Where the optimiser has copied or merged code, they are the
/// highest of the copies, and so may be too low; whether they are 0 is exact.
struct SourceCoverage {
  struct Function {
    std::uint32_t line = 0;
    std::uint32_t inputs = 0;
    Tally lines{};
  };

  struct File {
    /// The lines that have code.
    std::map<std::uint32_t, std::uint32_t> inputs_by_line;
    /// By mangled name.
    std::map<std::string, Function> functions;
    /// By line, the inputs that went each way of each branch, or of each copy of one.
    std::multimap<std::uint32_t, std::vector<std::uint32_t>> branches;

    [[nodiscard]] Tally line_tally() const;
    [[nodiscard]] Tally function_tally() const;
  };

  /// A branch that was reached, but never went one of its ways.
  struct Guard {
    std::string file;
    std::uint32_t line;
    /// Mangled.
    std::string function;
    /// The unreached lines that lie that way, through direct calls too.
    std::size_t lines_behind;
    /// Whether what it compares is up to the input, and those operands, safe to print. See study_guards().
    enum class Control { kInput, kSeenOnce, kNotLogged, kFixed } control = Control::kNotLogged;
    std::string operands{};
  };

  /// `inputs_by_edge` says how many inputs hit each edge of the map.
  [[nodiscard]] static SourceCoverage of(const SourceMap& map, std::span<const std::uint32_t> inputs_by_edge);

  [[nodiscard]] Tally line_tally() const;
  [[nodiscard]] Tally function_tally() const;
  /// LCOV's tracefile format.
  [[nodiscard]] std::string lcov() const;

  /// By path. The system's headers are left out.
  std::map<std::string, File> files;
  /// The one with most behind it first.
  std::vector<Guard> guards;
};

}  // namespace beagle
