#include "engine/source_coverage/source_map.h"

#include <algorithm>
#include <charconv>
#include <unordered_map>

#include "base/elf_file.h"
#include "base/wire/source_map.h"

namespace beagle {
namespace {

/// Takes the text before `separator`, and the separator, off the front of `text`.
std::string_view take(std::string_view& text, char separator) {
  const std::string_view first = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(first.size() + 1, text.size()));
  return first;
}

template <typename Number = std::uint32_t>
Number take_number(std::string_view& text) {
  const std::string_view digits = take(text, ' ');
  Number number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

template <typename Items>
std::uint32_t count(const Items& items) {
  return static_cast<std::uint32_t>(items.size());
}

/// Turns one unit's numbers into the whole program's.
class UnitReader {
 public:
  UnitReader(SourceMap& map, std::uint32_t first_edge, std::uint32_t edges)
      : map_{map},
        first_edge_{first_edge},
        edges_{edges},
        first_scope_{count(map.scopes)},
        first_block_{count(map.blocks)} {}

  void read(std::string_view text) {
    while (!text.empty() && !text.starts_with("unit ") && record(take(text, '\n'))) {
    }
    for (std::uint32_t i = first_block_; i < count(map_.blocks); ++i) {
      std::erase_if(map_.blocks[i].next, [&](std::uint32_t next) { return next >= count(map_.blocks); });
    }
    while (!map_.functions.empty() && map_.functions.back().entry == count(map_.blocks))
      map_.functions.pop_back();
    ++map_.units;
  }

 private:
  std::optional<std::uint32_t> take_scope(std::string_view& text) const {
    const std::uint32_t scope = take_number(text);
    return scope < count(map_.scopes) - first_scope_ ? std::optional{first_scope_ + scope} : std::nullopt;
  }

  /// Gives false for one that makes no sense.
  bool record(std::string_view text) {
    const std::string_view kind = take(text, ' ');
    if (kind == "file") {
      files_.push_back(std::filesystem::path{text}.lexically_normal());
    } else if (kind == "scope") {
      const std::uint32_t file = take_number(text);
      const std::uint32_t line = take_number(text);
      if (file >= files_.size()) return false;
      map_.scopes.push_back({files_[file], line, std::string{text}});
    } else if (kind == "function") {
      const std::optional<std::uint32_t> scope = take_scope(text);
      if (!scope) return false;
      map_.functions.push_back({map_.units, *scope, count(map_.blocks), std::string{text}});
    } else if (kind == "block") {
      const std::uint32_t counter = take_number(text);
      if (map_.functions.empty() || map_.functions.back().unit != map_.units || counter > edges_)
        return false;
      map_.blocks.push_back({count(map_.functions) - 1,
                             counter == 0 ? std::nullopt : std::optional{first_edge_ + counter - 1}});
    } else if (kind == "comparison") {
      const std::uint32_t site = take_number(text);
      const std::optional<std::uint32_t> scope = take_scope(text);
      if (!scope) return false;
      map_.comparisons[site] = {*scope, take_number(text)};
    } else if (count(map_.blocks) > first_block_) {
      return describe(map_.blocks.back(), kind, text);
    }
    return true;
  }

  bool describe(SourceMap::Block& block, std::string_view kind, std::string_view text) const {
    block.invokes |= kind == "invoke";
    if (kind == "calls") block.calls.emplace_back(text);
    while (kind == "next" && !text.empty())
      block.next.push_back(map_.functions.back().entry + take_number(text));
    while ((kind == "lines" || kind == "branch") && !text.empty()) {
      const std::optional<std::uint32_t> scope = take_scope(text);
      if (!scope) return false;
      const SourceMap::Place place{*scope, take_number(text)};
      if (place.line == 0) continue;
      if (kind == "lines") block.lines.push_back(place);
      if (kind == "branch") block.branch = place;
    }
    return true;
  }

  SourceMap& map_;
  std::uint32_t first_edge_;
  std::uint32_t edges_;
  std::uint32_t first_scope_;
  std::uint32_t first_block_;
  std::vector<std::string> files_;
};

}  // namespace

void SourceMap::add(std::string_view section, const MapLayout& layout) {
  std::multimap<std::uint64_t, std::uint32_t> first_edges;
  for (const MapLayout::Module& module : layout.modules) first_edges.emplace(module.id, module.first_edge);
  while (!section.empty()) {
    std::string_view header = take(section, '\n');
    if (take(header, ' ') != "unit" || take_number(header) != wire::kSourceMapVersion) continue;
    const auto [first, end] = first_edges.equal_range(take_number<std::uint64_t>(header));
    const std::uint32_t edges = take_number(header);
    for (auto copy = first; copy != end; ++copy) UnitReader{*this, copy->second, edges}.read(section);
  }
}

std::vector<std::vector<std::uint32_t>> SourceMap::implied_blocks() const {
  std::vector<std::set<std::uint32_t>> previous(blocks.size());
  for (std::uint32_t i = 0; i < count(blocks); ++i) {
    for (const std::uint32_t next : blocks[i].next) previous[next].insert(i);
  }
  std::vector<std::vector<std::uint32_t>> implied(blocks.size());
  for (std::uint32_t i = 0; i < count(blocks); ++i) {
    const Block& block = blocks[i];
    if (previous[i].size() == 1) implied[i].push_back(*previous[i].begin());
    if (block.next.size() == 1 || (block.invokes && !block.next.empty()))
      implied[i].push_back(block.next.front());
    std::erase_if(implied[i], [this](std::uint32_t other) { return blocks[other].edge.has_value(); });
  }
  return implied;
}

std::vector<std::vector<std::uint32_t>> SourceMap::called_blocks() const {
  std::unordered_multimap<std::string_view, const Function*> by_name;
  for (const Function& function : functions) by_name.emplace(function.name, &function);
  std::vector<std::vector<std::uint32_t>> called(blocks.size());
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    for (const std::string& name : blocks[i].calls) {
      // A unit's own function comes before another's of the same name.
      const Function* callee = nullptr;
      for (auto [each, end] = by_name.equal_range(name); each != end; ++each) {
        if (callee == nullptr || each->second->unit == functions[blocks[i].function].unit)
          callee = each->second;
      }
      if (callee != nullptr) called[i].push_back(callee->entry);
    }
  }
  return called;
}

SourceMap SourceMap::read(const std::filesystem::path& program, const MapLayout& layout) {
  std::set<std::string> files{layout.libraries.begin(), layout.libraries.end()};
  files.insert(program);
  SourceMap map;
  for (const std::string& file : files) map.add(ElfFile{file}.section(wire::kSourceMapSection), layout);
  return map;
}

}  // namespace beagle
