#include "engine/mutation/dictionary.h"

#include <algorithm>
#include <charconv>
#include <climits>
#include <filesystem>
#include <optional>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/text_file.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kBlanks = " \t\v\f";
constexpr std::size_t kMostBadLines = 50;

std::string_view without_leading(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

bool is_blank_or_comment(std::string_view text) {
  text = without_leading(text, kBlanks);
  return text.empty() || text.front() == '#';
}

/// The number after the last '@' of `text`, if only digits follow it.
std::optional<unsigned> level_suffix(std::string_view text) {
  const std::size_t at = text.rfind('@');
  if (at == std::string_view::npos || at + 1 == text.size()) return std::nullopt;
  unsigned level = UINT_MAX;  // Stays so if the number is too large.
  const char* end = text.data() + text.size();
  if (std::from_chars(&text[at + 1], end, level).ptr != end) return std::nullopt;
  return level;
}

/// One line that is neither blank nor a comment.
class Line {
 public:
  Line(std::string_view text, std::string_view file, std::size_t number)
      : text_{text}, file_{file}, number_{number}, open_{text.find('"')} {
    if (open_ == std::string_view::npos) refuse("It has no value in straight double quotes.");
  }

  [[nodiscard]] unsigned level() const {
    const std::string_view label = text_.substr(0, open_);
    return level_suffix(label.substr(0, label.find_last_not_of(" \t=") + 1)).value_or(0);
  }

  [[nodiscard]] Bytes token() const {
    Bytes token;
    std::string_view rest = text_.substr(open_ + 1, closing_quote() - open_ - 1);
    while (!rest.empty()) token.push_back(take_byte(rest));
    return token;
  }

  [[nodiscard]] std::string place() const {
    return format("Line %zu of the dictionary %s", number_, quote(file_).c_str());
  }

 private:
  /// AFL allows bare quotes inside a value, and a comment may hold quotes too. So the value ends at the
  /// first quote that ends the line or is followed by a comment.
  [[nodiscard]] std::size_t closing_quote() const {
    for (std::size_t i = open_ + 1; i < text_.size(); ++i) {
      if (text_[i] == '\\') {
        ++i;
      } else if (text_[i] == '"' && ends_value(text_.substr(i + 1))) {
        return i;
      }
    }
    refuse("Its value does not end with a double quote.");
  }

  /// In "<a href="#top">" the '#' belongs to the value: it touches the quote, and a quote ends the line.
  static bool ends_value(std::string_view rest) {
    if (rest.starts_with('#')) return rest[rest.find_last_not_of(kBlanks)] != '"';
    return is_blank_or_comment(rest);
  }

  std::uint8_t take_byte(std::string_view& rest) const {
    auto byte = static_cast<std::uint8_t>(rest.front());
    std::size_t length = 1;
    if (byte == '\\') {
      if (rest.starts_with("\\\\") || rest.starts_with("\\\"")) {
        byte = static_cast<std::uint8_t>(rest[1]);
        length = 2;
      } else if (rest.size() >= 4 && rest[1] == 'x' &&
                 std::from_chars(&rest[2], rest.data() + 4, byte, 16).ptr == rest.data() + 4) {
        length = 4;
      } else {
        refuse(quote(rest.substr(0, rest.starts_with("\\x") ? 4 : 2)) + " is not an escape.");
      }
    } else if (byte < ' ' && byte != '\t') {
      refuse("Its value holds a control character.");
    }
    rest.remove_prefix(length);
    return byte;
  }

  [[noreturn]] void refuse(const std::string& cause) const {
    throw UserError{
        {.problem = place() + " cannot be read: " + quote(text_.substr(0, 80)) + ".",
         .cause = cause,
         .remedy = R"(Write each token as "value" or name="value". The escapes are \\, \" and \xHH.)"}};
  }

  std::string_view text_;
  std::string_view file_;
  std::size_t number_;
  std::size_t open_;
};

std::vector<Bytes> load_token_folder(const fs::path& folder, const Warn& warn) {
  std::vector<Bytes> tokens;
  for (const fs::path& path : list_folder(folder)) {
    std::error_code error;
    const std::uintmax_t size = fs::file_size(path, error);
    if (error || size == 0) continue;  // Not a regular file, or no token.
    if (size <= kMaxTokenSize) {
      tokens.push_back(read_file(path));
    } else {
      warn(format("Skipping the token %s: it is longer than %zu bytes.", quote(path.native()).c_str(),
                  kMaxTokenSize));
    }
  }
  return tokens;
}

}  // namespace

std::vector<Bytes> parse_dictionary(ByteView contents, std::string_view file, unsigned max_level,
                                    const Warn& warn) {
  std::vector<Bytes> tokens;
  std::size_t number = 0;
  std::size_t readable = 0;
  std::vector<UserError> errors;
  for (const std::string& text : text_lines(contents)) {
    ++number;
    if (is_blank_or_comment(text)) continue;
    try {
      const Line line{text, file, number};
      Bytes token = line.token();
      ++readable;
      if (line.level() > max_level) continue;
      if (token.empty() || token.size() > kMaxTokenSize) {
        warn(line.place() + format(" is skipped: a token has 1 to %zu bytes.", kMaxTokenSize));
      } else {
        tokens.push_back(std::move(token));
      }
    } catch (const UserError& error) {
      errors.push_back(error);
      if (errors.size() > kMostBadLines) break;
    }
  }
  // Published dictionaries have a bad line here and there. A file with more is something else.
  if (!errors.empty() && errors.size() >= std::min(readable, kMostBadLines + 1))
    throw UserError{errors.front()};
  for (const UserError& error : errors)
    warn(error.diagnosis().problem + " " + error.diagnosis().cause + " Skipping it.");
  return tokens;
}

std::vector<Bytes> load_dictionary(const std::string& argument, const Warn& warn) {
  std::error_code error;
  const std::optional<unsigned> level = fs::exists(argument, error) ? std::nullopt : level_suffix(argument);
  const std::string path = level ? argument.substr(0, argument.rfind('@')) : argument;

  std::vector<Bytes> tokens =
      fs::is_directory(path, error)
          ? load_token_folder(path, warn)
          : parse_dictionary(read_small_file(path, kMaxDictionaryBytes), path, level.value_or(0), warn);
  if (tokens.empty()) {
    throw UserError{{.problem = "The dictionary " + quote(path) + " gives no tokens.",
                     .cause = "It is empty, or all its tokens are too long or above the chosen level.",
                     .remedy = R"(Add lines such as name="value", or choose a level with -x FILE@LEVEL.)"}};
  }
  return tokens;
}

}  // namespace beagle
