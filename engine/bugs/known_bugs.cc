#include "engine/bugs/known_bugs.h"

#include <fnmatch.h>

#include <algorithm>
#include <cctype>
#include <sstream>

#include "base/error.h"
#include "base/text.h"
#include "base/text_file.h"

namespace beagle {
namespace {

constexpr std::size_t kLargestList = 16U << 20;

/// Those before any comment.
std::vector<std::string> words_of(const std::string& line) {
  std::vector<std::string> words;
  std::istringstream stream{line};
  for (std::string word; stream >> word && !word.starts_with('#');) words.push_back(word);
  return words;
}

}  // namespace

void KnownBugs::read(const std::filesystem::path& path) {
  std::size_t number = 0;
  for (const std::string& line : text_lines(read_small_file(path, kLargestList))) {
    ++number;
    std::vector<std::string> words = words_of(line);
    if (words.empty()) continue;
    std::string pattern = words.front();
    for (char& c : pattern) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    if (!is_bug_id(pattern)) {
      if (words.size() < 3 || std::ranges::find(words, "in") == words.end()) {
        throw UserError{
            {.problem = format("Cannot understand line %zu of %s.", number, quote(path.native()).c_str()),
             .cause = quote(line.substr(0, 80)) + " is neither a bug's id nor 'KIND in FUNCTION'.",
             .remedy = "Copy a bug's line from the summary, or start a comment with #."}};
      }
      for (std::size_t i = 1; i < words.size(); ++i) pattern += " " + words[i];
    }
    patterns_.push_back(std::move(pattern));
  }
}

bool KnownBugs::holds(const Bug& bug) const {
  const std::string place = " in " + printable(short_name(bug.fault.site.function));
  const std::string names[] = {bug.id, bug.fault.kind + place, kind_text(bug.fault) + place,
                               headline(bug.fault)};
  return std::ranges::any_of(patterns_, [&](const std::string& pattern) {
    return std::ranges::any_of(names, [&](const std::string& name) {
      return name == pattern || ::fnmatch(pattern.c_str(), name.c_str(), FNM_NOESCAPE) == 0;
    });
  });
}

}  // namespace beagle
