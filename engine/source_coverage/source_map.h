#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "engine/execution/executor.h"

namespace beagle {

/// The code behind a running program's counters, as base/wire/source_map.h describes it. Every index in it
/// is valid, and counts over the whole program.
struct SourceMap {
  /// A function of the source.
  struct Scope {
    std::string file;
    std::uint32_t line;
    /// Mangled.
    std::string name;
  };

  struct Place {
    std::uint32_t scope;
    std::uint32_t line;
  };

  struct Block {
    std::uint32_t function;
    std::optional<std::uint32_t> edge;
    std::vector<Place> lines{};
    std::vector<std::uint32_t> next{};
    std::vector<std::string> calls{};
    std::optional<Place> branch{};
    /// Its second successor is for exceptions.
    bool invokes = false;
  };

  /// A function of the program.
  struct Function {
    std::uint32_t unit;
    std::uint32_t scope;
    std::uint32_t entry;
    std::string name;
  };

  /// Reads the sections of `program` and of the libraries in `layout`.
  [[nodiscard]] static SourceMap read(const std::filesystem::path& program, const MapLayout& layout);

  /// Adds those units of a section's text that `layout` places. A damaged unit is cut short.
  void add(std::string_view section, const MapLayout& layout);

  /// The pass counts only the blocks whose counts do not follow from others'. Gives for each block those
  /// without a counter that ran if it did: the only one that leads to it, and the only one that it leads to.
  [[nodiscard]] std::vector<std::vector<std::uint32_t>> implied_blocks() const;
  /// For each block, the entries of the functions that it calls by name.
  [[nodiscard]] std::vector<std::vector<std::uint32_t>> called_blocks() const;

  std::vector<Scope> scopes;
  std::vector<Block> blocks;
  std::vector<Function> functions;
  /// By Comparison::site. Empty for a program of the first release.
  std::map<std::uint32_t, Place> comparisons;
  std::uint32_t units = 0;
};

}  // namespace beagle
