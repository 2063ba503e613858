#include "engine/mutation/option_list.h"

#include <algorithm>
#include <sstream>

#include "base/error.h"
#include "base/text.h"
#include "base/text_file.h"

namespace beagle {
namespace {

constexpr std::size_t kLargestOptionList = 1U << 20;
constexpr std::size_t kLongestOptionWord = 1024;

bool is_plain_word(std::string_view word) {
  return !word.empty() && word.size() <= kLongestOptionWord && word.find("@@") == std::string_view::npos &&
         std::ranges::all_of(word, [](char c) { return c >= ' ' && c <= '~'; });
}

}  // namespace

bool is_fit_for_command(std::string_view word) { return is_plain_word(word) && word.front() != '/'; }

bool OptionList::leaves_out(std::string_view word) const {
  const std::string_view name = word.substr(0, word.find('='));
  const bool is_long = name.starts_with("--");
  return std::ranges::any_of(left_out, [&](std::string_view other) {
    if (other == name || (is_long && name.size() > 2 && other.starts_with(name))) return true;
    return other.size() == 2 && other[0] == '-' && !is_long && word.starts_with('-') &&
           word.find(other[1], 1) != std::string_view::npos;
  });
}

OptionList parse_option_list(ByteView contents, const std::string& name) {
  OptionList list;
  std::size_t number = 0;
  for (const std::string& line : text_lines(contents)) {
    ++number;
    std::istringstream stream{line};
    std::vector<std::string> words;
    for (std::string word; stream >> word && !word.starts_with('#');) words.push_back(word);
    if (words.empty()) continue;
    const bool leaves_out = words.front().starts_with('!');
    if (leaves_out && words.front().erase(0, 1).empty()) words.erase(words.begin());
    if (words.empty() || !std::ranges::all_of(words, is_plain_word)) {
      throw UserError{{.problem = format("Cannot use line %zu of %s.", number, quote(name).c_str()),
                       .cause = "It needs words of up to 1,024 printable ASCII characters, without @@.",
                       .remedy = "Write an option with any values, as '--style plain fancy', or leave one "
                                 "out, as '!--remove'."}};
    }
    if (leaves_out) {
      list.left_out.insert(list.left_out.end(), words.begin(), words.end());
    } else {
      list.added.push_back({words.front(), words.size() > 1, {words.begin() + 1, words.end()}});
    }
  }
  return list;
}

std::string option_list_text(std::span<const KnownOption> options) {
  const auto is_one_word = [](const std::string& word) {
    return word.find(' ') == std::string::npos && !word.starts_with('#');
  };
  std::string text;
  for (const KnownOption& option : options) {
    if (!is_one_word(option.name)) continue;
    std::vector<std::string> words{option.name};
    std::ranges::copy_if(option.values, std::back_inserter(words), is_one_word);
    if (option.takes_value && words.size() == 1) words.emplace_back("1");
    text += join(words, " ") + "\n";
  }
  return text;
}

OptionList read_option_list(const std::filesystem::path& file) {
  return parse_option_list(read_small_file(file, kLargestOptionList), file.native());
}

}  // namespace beagle
