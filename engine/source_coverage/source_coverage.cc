#include "engine/source_coverage/source_coverage.h"

#include <algorithm>

#include "base/text.h"

namespace beagle {
namespace {

using Block = SourceMap::Block;
using Counts = std::vector<std::uint32_t>;

bool is_system_header(const std::string& file) {
  return file.starts_with("/usr/include/") || file.starts_with("/usr/lib/") ||
         file.find("/include/c++/") != std::string::npos;
}

Counts inputs_by_block(const SourceMap& map, std::span<const std::uint32_t> inputs_by_edge) {
  const std::vector<Counts> implied = map.implied_blocks();
  Counts inputs(map.blocks.size());
  Counts changed;
  for (std::uint32_t i = 0; i < map.blocks.size(); ++i) {
    const Block& block = map.blocks[i];
    if (block.edge && *block.edge < inputs_by_edge.size()) inputs[i] = inputs_by_edge[*block.edge];
    if (inputs[i] > 0) changed.push_back(i);
  }
  while (!changed.empty()) {
    const std::uint32_t from = changed.back();
    changed.pop_back();
    for (const std::uint32_t to : implied[from]) {
      if (inputs[to] >= inputs[from]) continue;
      inputs[to] = inputs[from];
      changed.push_back(to);
    }
  }
  return inputs;
}

void raise(std::uint32_t& count, std::uint32_t least) { count = std::max(count, least); }

/// Measures the unreached code behind branches.
class GuardFinder {
 public:
  GuardFinder(const SourceMap& map, const Counts& inputs, const SourceCoverage& coverage)
      : map_{map},
        inputs_{inputs},
        visited_(map.blocks.size()),
        leads_to_{map.called_blocks()},
        lines_(map.blocks.size()) {
    for (std::size_t i = 0; i < map.blocks.size(); ++i) {
      if (inputs[i] > 0) continue;
      const Block& block = map.blocks[i];
      leads_to_[i].insert(leads_to_[i].end(), block.next.begin(), block.next.end());
      for (const auto& [scope, line] : block.lines) {
        const auto file = coverage.files.find(map.scopes[scope].file);
        if (file == coverage.files.end()) continue;
        if (const std::uint32_t& count = file->second.inputs_by_line.at(line); count == 0)
          lines_[i].push_back(&count);
      }
    }
  }

  std::size_t lines_behind(Counts pending) {
    ++search_;
    std::vector<const void*> lines;
    while (!pending.empty()) {
      const std::uint32_t block = pending.back();
      pending.pop_back();
      if (inputs_[block] > 0 || std::exchange(visited_[block], search_) == search_) continue;
      lines.insert(lines.end(), lines_[block].begin(), lines_[block].end());
      pending.insert(pending.end(), leads_to_[block].begin(), leads_to_[block].end());
    }
    std::ranges::sort(lines);
    return static_cast<std::size_t>(std::unique(lines.begin(), lines.end()) - lines.begin());
  }

  std::vector<SourceCoverage::Guard> guards() {
    std::map<std::pair<std::string_view, std::uint32_t>, std::pair<std::uint32_t, Counts>> branches;
    for (std::size_t i = 0; i < map_.blocks.size(); ++i) {
      const Block& block = map_.blocks[i];
      if (inputs_[i] == 0 || !block.branch || is_system_header(map_.scopes[block.branch->scope].file))
        continue;
      auto& [scope, ways] = branches[{map_.scopes[block.branch->scope].file, block.branch->line}];
      scope = block.branch->scope;
      ways.insert(ways.end(), block.next.begin(), block.next.end());
    }
    std::vector<SourceCoverage::Guard> result;
    for (const auto& [place, branch] : branches) {
      const std::size_t lines = lines_behind(branch.second);
      if (lines > 0)
        result.push_back({std::string{place.first}, place.second, map_.scopes[branch.first].name, lines});
    }
    std::ranges::stable_sort(result, std::greater{}, &SourceCoverage::Guard::lines_behind);
    return result;
  }

 private:
  const SourceMap& map_;
  const Counts& inputs_;
  std::uint32_t search_ = 0;
  Counts visited_;
  /// For each unreached block. A line is known by the address of its count.
  std::vector<Counts> leads_to_;
  std::vector<std::vector<const void*>> lines_;
};

void add_branches(SourceCoverage& coverage, const SourceMap& map, const Counts& inputs) {
  for (std::size_t i = 0; i < map.blocks.size(); ++i) {
    const Block& block = map.blocks[i];
    const auto file =
        block.branch ? coverage.files.find(map.scopes[block.branch->scope].file) : coverage.files.end();
    if (file == coverage.files.end() || !file->second.inputs_by_line.contains(block.branch->line)) continue;
    Counts ways;
    for (const std::uint32_t next : std::set(block.next.begin(), block.next.end()))
      ways.push_back(std::min(inputs[i], inputs[next]));
    file->second.branches.emplace(block.branch->line, std::move(ways));
  }
}

std::string branch_records(const SourceCoverage::File& file) {
  std::string text;
  Tally tally;
  std::map<std::uint32_t, unsigned> numbers;
  for (const auto& [line, ways] : file.branches) {
    const unsigned number = numbers[line]++;
    const bool reached = std::ranges::any_of(ways, [](std::uint32_t inputs) { return inputs > 0; });
    for (std::size_t way = 0; way < ways.size(); ++way) {
      text +=
          format("BRDA:%u,%u,%zu,%s\n", line, number, way, reached ? std::to_string(ways[way]).c_str() : "-");
      tally.add(ways[way] > 0);
    }
  }
  return text + format("BRF:%zu\nBRH:%zu\n", tally.total, tally.reached);
}

}  // namespace

SourceCoverage SourceCoverage::of(const SourceMap& map, std::span<const std::uint32_t> inputs_by_edge) {
  const Counts inputs = inputs_by_block(map, inputs_by_edge);
  SourceCoverage coverage;
  std::map<Function*, std::pair<const File*, std::set<std::uint32_t>>> lines_by_function;
  const auto note = [&](SourceMap::Place place, std::uint32_t count) {
    const SourceMap::Scope& scope = map.scopes[place.scope];
    if (is_system_header(scope.file)) return;
    File& file = coverage.files[scope.file];
    Function& function = file.functions[scope.name];
    function.line = scope.line;
    raise(function.inputs, count);
    if (place.line == 0) return;
    raise(file.inputs_by_line[place.line], count);
    auto& [owner, lines] = lines_by_function[&function];
    owner = &file;
    lines.insert(place.line);
  };
  for (const SourceMap::Function& function : map.functions) note({function.scope, 0}, inputs[function.entry]);
  for (std::size_t i = 0; i < map.blocks.size(); ++i) {
    for (const SourceMap::Place place : map.blocks[i].lines) note(place, inputs[i]);
  }
  for (const auto& [function, extent] : lines_by_function) {
    for (const std::uint32_t line : extent.second)
      function->lines.add(extent.first->inputs_by_line.at(line) > 0);
  }
  add_branches(coverage, map, inputs);
  coverage.guards = GuardFinder{map, inputs, coverage}.guards();
  return coverage;
}

Tally SourceCoverage::File::line_tally() const {
  Tally tally;
  for (const auto& [line, inputs] : inputs_by_line) tally.add(inputs > 0);
  return tally;
}

Tally SourceCoverage::File::function_tally() const {
  Tally tally;
  for (const auto& [name, function] : functions) tally.add(function.inputs > 0);
  return tally;
}

Tally SourceCoverage::line_tally() const {
  Tally tally;
  for (const auto& [path, file] : files) tally += file.line_tally();
  return tally;
}

Tally SourceCoverage::function_tally() const {
  Tally tally;
  for (const auto& [path, file] : files) tally += file.function_tally();
  return tally;
}

std::string SourceCoverage::lcov() const {
  std::string text;
  for (const auto& [path, file] : files) {
    if (file.inputs_by_line.empty()) continue;
    text += "TN:\nSF:" + printable(path) + "\n";
    Tally functions;
    std::map<std::uint32_t, std::uint32_t> inputs_by_line = file.inputs_by_line;
    for (const auto& [name, function] : file.functions) {
      if (function.line == 0) continue;
      // An inlined function has no code on its first line, and lcov 2 refuses a function without it.
      raise(inputs_by_line[function.line], function.inputs);
      functions.add(function.inputs > 0);
      const std::string shown = printable(name);
      text += format("FN:%u,%s\nFNDA:%u,%s\n", function.line, shown.c_str(), function.inputs, shown.c_str());
    }
    text += format("FNF:%zu\nFNH:%zu\n", functions.total, functions.reached) + branch_records(file);
    Tally lines;
    for (const auto& [line, inputs] : inputs_by_line) {
      text += format("DA:%u,%u\n", line, inputs);
      lines.add(inputs > 0);
    }
    text += format("LF:%zu\nLH:%zu\nend_of_record\n", lines.total, lines.reached);
  }
  return text;
}

}  // namespace beagle
