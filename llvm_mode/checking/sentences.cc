#include "llvm_mode/checking/sentences.h"

#include <set>

namespace beagle::checking {

std::string some_of(const std::vector<std::string>& items) {
  constexpr std::size_t kShown = 3;
  std::set<std::string> seen;
  std::string text;
  for (const std::string& item : items) {
    if (seen.insert(item).second && seen.size() <= kShown) text += (text.empty() ? "" : ", ") + item;
  }
  return seen.size() > kShown ? text + " and " + std::to_string(seen.size() - kShown) + " more" : text;
}

}  // namespace beagle::checking
