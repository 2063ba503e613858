#include "llvm_mode/wrapper/response_files.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <utility>

namespace beagle::wrapper {
namespace {

bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n'; }

/// Reads a pipe as well as a file, as in @<(command).
std::optional<std::string> read_text(const std::string& path) {
  std::error_code ignored;
  const std::ifstream file{path};
  if (!file || std::filesystem::is_directory(path, ignored)) return std::nullopt;
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

void expand(const Arguments& arguments, Arguments& open_files, Arguments& expanded) {
  for (const std::string& word : arguments) {
    const bool follow = word.starts_with('@') && std::count(open_files.begin(), open_files.end(), word) == 0;
    const std::optional<std::string> text = follow ? read_text(word.substr(1)) : std::nullopt;
    if (!text) {
      expanded.push_back(word);
      continue;
    }
    open_files.push_back(word);
    expand(split_response_file(*text), open_files, expanded);
    open_files.pop_back();
  }
}

}  // namespace

Arguments split_response_file(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  Arguments words;
  std::string word;
  char open_quote = 0;
  for (std::size_t index = 0; index < text.size(); ++index) {
    const char letter = text[index];
    if (letter == '\\' && index + 1 < text.size()) {
      word += text[++index];
    } else if (open_quote == 0 ? letter == '"' || letter == '\'' : letter == open_quote) {
      open_quote = open_quote == 0 ? letter : '\0';
    } else if (open_quote != 0 || !is_blank(letter)) {
      word += letter;
    } else if (!word.empty()) {
      words.push_back(std::exchange(word, {}));
    }
  }
  if (!word.empty()) words.push_back(word);
  return words;
}

std::string join_response_file(const Arguments& arguments) {
  std::string text;
  for (const std::string& word : arguments) {
    for (const char letter : word) {
      const bool may_pass_for_byte_order_mark = text.empty() && letter == '\xef';
      if (is_blank(letter) || letter == '"' || letter == '\'' || letter == '\\' ||
          may_pass_for_byte_order_mark)
        text += '\\';
      text += letter;
    }
    text += '\n';
  }
  return text;
}

Arguments expand_response_files(const Arguments& arguments) {
  Arguments open_files;
  Arguments expanded;
  expand(arguments, open_files, expanded);
  return expanded;
}

}  // namespace beagle::wrapper
