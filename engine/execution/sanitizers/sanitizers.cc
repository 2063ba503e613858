#include "engine/execution/sanitizers/sanitizers.h"

#include <algorithm>

namespace beagle {

std::string_view name_of(Sanitizer sanitizer) {
  constexpr std::string_view kNames[] = {"address", "undefined", "memory", "leak", "thread"};
  return kNames[static_cast<int>(sanitizer)];
}

std::optional<Sanitizers> Sanitizers::parse(std::string_view list) {
  Sanitizers found;
  while (!list.empty()) {
    const std::string_view name = list.substr(0, list.find_first_of(",+"));
    const auto* const member =
        std::ranges::find_if(kAllSanitizers, [&](Sanitizer each) { return name_of(each) == name; });
    if (member == std::end(kAllSanitizers)) return std::nullopt;
    found.add(*member);
    list.remove_prefix(std::min(name.size() + 1, list.size()));
  }
  return found;
}

std::vector<std::string> Sanitizers::names() const {
  std::vector<std::string> all;
  for (const Sanitizer each : kAllSanitizers) {
    if (has(each)) all.emplace_back(name_of(each));
  }
  return all;
}

}  // namespace beagle
