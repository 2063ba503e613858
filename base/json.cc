#include "base/json.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"

namespace beagle {
namespace {

constexpr std::string_view kEscaped = "\"\\\n\t\r\b\f/";
constexpr std::string_view kEscapes = "\"\\ntrbf/";

void write_string(std::string& out, std::string_view text) {
  out += '"';
  while (!text.empty()) {
    const auto high = [](char c) { return static_cast<unsigned char>(c) >= 0x80; };
    const auto run = static_cast<std::size_t>(std::ranges::find_if_not(text, high) - text.begin());
    const char first = text.front();
    if (run > 0) {
      for (const char c : printable(text.substr(0, run))) out.append(c == '\\' ? 2 : 1, c);
    } else if (const std::size_t at = kEscaped.find(first); at != std::string_view::npos && first != '/') {
      out += {'\\', kEscapes[at]};
    } else {
      out += first < ' ' || first == 0x7f ? format("\\u%04x", first) : std::string{first};
    }
    text.remove_prefix(std::max<std::size_t>(run, 1));
  }
  out += '"';
}

void append_utf8(std::string& out, unsigned code) {
  if (code < 0x80) return out.push_back(static_cast<char>(code));
  const int following = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  out += static_cast<char>(0xff80U >> following | code >> (6 * following));
  for (int i = following - 1; i >= 0; --i) out += static_cast<char>(0x80 | (code >> (6 * i) & 0x3f));
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_{text} {}

  std::optional<Json> document() {
    Json result = value(0);
    skip_blanks();
    return sound_ && rest_.empty() ? std::optional{std::move(result)} : std::nullopt;
  }

 private:
  static constexpr int kMaxDepth = 64;

  void skip_blanks() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool take(std::string_view word) {
    skip_blanks();
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  char next() {
    sound_ &= !rest_.empty();
    if (!sound_) return '"';
    const char c = rest_.front();
    rest_.remove_prefix(1);
    return c;
  }

  std::uint64_t digits(int base, std::size_t most) {
    std::uint64_t number = 0;
    const auto [end, error] =
        std::from_chars(rest_.data(), rest_.data() + std::min(most, rest_.size()), number, base);
    sound_ &= error == std::errc{};
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    return number;
  }

  unsigned code_point() {
    const auto first = static_cast<unsigned>(digits(16, 4));
    if ((first & 0xfc00) != 0xd800 || !take("\\u")) return first;
    return 0x10000 + ((first & 0x3ff) << 10 | (static_cast<unsigned>(digits(16, 4)) & 0x3ff));
  }

  /// After the opening quotation mark.
  std::string string() {
    std::string text;
    for (char c = next(); c != '"'; c = next()) {
      if (c != '\\') {
        text += c;
      } else if (const char escape = next(); escape == 'u') {
        append_utf8(text, code_point());
      } else if (const std::size_t at = kEscapes.find(escape); at != std::string_view::npos) {
        text += kEscaped[at];
      } else {
        sound_ = false;
      }
    }
    return text;
  }

  Json container(bool keyed, int depth) {
    const std::string_view close = keyed ? "}" : "]";
    Json result = keyed ? Json::object() : Json::array();
    sound_ &= depth < kMaxDepth;
    if (!sound_ || take(close)) return result;
    do {
      if (keyed) {
        sound_ &= take("\"");
        std::string key = string();
        sound_ &= take(":");
        result.add(std::move(key), value(depth + 1));
      } else {
        result.push(value(depth + 1));
      }
    } while (sound_ && take(","));
    sound_ &= take(close);
    return result;
  }

  Json value(int depth) {
    if (take("{")) return container(true, depth);
    if (take("[")) return container(false, depth);
    if (take("\"")) return string();
    if (take("true")) return true;
    if (take("false")) return false;
    if (take("null")) return {};
    return digits(10, rest_.size());
  }

  std::string_view rest_;
  bool sound_ = true;
};

}  // namespace

Json Json::object(std::initializer_list<std::pair<const char*, Json>> members) {
  Json result;
  result.type_ = Type::kObject;
  for (const auto& [key, value] : members) result.add(key, value);
  return result;
}

Json Json::array(std::vector<Json> items) {
  Json result;
  result.type_ = Type::kArray;
  result.items_ = std::move(items);
  return result;
}

std::optional<Json> Json::parse(std::string_view text) { return Parser{text}.document(); }

void Json::add(std::string key, Json value) {
  keys_.push_back(std::move(key));
  items_.push_back(std::move(value));
}

std::vector<std::string> Json::texts() const {
  std::vector<std::string> result;
  result.reserve(items_.size());
  for (const Json& item : items_) result.push_back(item.text_);
  return result;
}

const Json& Json::operator[](std::string_view key) const {
  static const Json missing;
  const auto found = std::ranges::find(keys_, key);
  return found == keys_.end() ? missing : items_[static_cast<std::size_t>(found - keys_.begin())];
}

std::string Json::dump() const {
  std::string out;
  write(out, 0);
  return out + "\n";
}

void Json::write(std::string& out, std::size_t indent) const {
  if (type_ == Type::kString) return write_string(out, text_);
  if (type_ != Type::kArray && type_ != Type::kObject) {
    out += null()                   ? "null"
           : type_ == Type::kNumber ? std::to_string(number_)
           : number_ != 0           ? "true"
                                    : "false";
    return;
  }
  const bool keyed = type_ == Type::kObject;
  out += keyed ? '{' : '[';
  for (std::size_t i = 0; i < items_.size(); ++i) {
    out.append(i == 0 ? "\n" : ",\n").append(indent + 2, ' ');
    if (keyed) {
      write_string(out, keys_[i]);
      out += ": ";
    }
    items_[i].write(out, indent + 2);
  }
  if (!items_.empty()) out.append("\n").append(indent, ' ');
  out += keyed ? '}' : ']';
}

}  // namespace beagle
