#include "tools/report/opened_code.h"

#include <algorithm>

namespace beagle {

OpenedCode::OpenedCode(const std::vector<KnownOption>& learnt) {
  for (const KnownOption& option : learnt) inputs_[option.name] = 0;
}

std::map<std::string, std::size_t>::iterator OpenedCode::option_in(std::string word) {
  while (!word.empty() && !inputs_.contains(word)) word.pop_back();
  return inputs_.find(word);
}

void OpenedCode::add(const OptionWords& words, Trace trace) {
  std::vector<std::string_view> names;
  for (const std::string& word : words) {
    const auto counted = option_in(word);
    if (counted == inputs_.end() || std::ranges::count(names, counted->first) > 0) continue;
    ++counted->second;
    names.push_back(counted->first);
  }
  if (!trace.empty() && edge_of(trace.back()) >= needed_.size())
    needed_.resize(edge_of(trace.back()) + std::size_t{1});
  for (const Hit hit : trace) {
    auto& needed = needed_[edge_of(hit)];
    if (!needed) needed = names;
    std::erase_if(*needed, [&](std::string_view name) { return std::ranges::count(names, name) == 0; });
  }
}

std::vector<OpenedCode::Option> OpenedCode::options(const SourceMap& map) const {
  constexpr std::size_t kFunctionsNamed = 3;
  std::map<std::string_view, std::map<std::string, std::size_t>> edges;
  for (const SourceMap::Block& block : map.blocks) {
    if (!block.edge || *block.edge >= needed_.size()) continue;
    for (const std::string_view name : needed_[*block.edge].value_or(std::vector<std::string_view>{}))
      ++edges[name][map.functions[block.function].name];
  }
  std::vector<Option> options;
  for (const auto& [name, inputs] : inputs_) {
    Option& option = options.emplace_back(Option{name, inputs});
    std::multimap<std::size_t, std::string, std::greater<>> most_first;
    for (const auto& [function, count] : edges[name]) most_first.emplace(count, function);
    for (const auto& [count, function] : most_first) {
      option.edges += count;
      if (option.functions.size() < kFunctionsNamed) option.functions.push_back(function);
    }
  }
  std::ranges::stable_sort(options, std::greater{}, &Option::edges);
  return options;
}

}  // namespace beagle
