#include "engine/bugs/source_shape.h"

#include <algorithm>
#include <cctype>
#include <span>

namespace beagle {
namespace {

using Words = std::initializer_list<std::string_view>;

bool is_one_of(std::string_view word, Words words) { return std::ranges::find(words, word) != words.end(); }

bool in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

bool is_name(std::string_view word) {
  return in_word(word.front()) && (word.front() < '0' || word.front() > '9');
}

bool is_macro(std::string_view word) {
  return is_name(word) && std::ranges::none_of(word, [](char c) { return c >= 'a' && c <= 'z'; });
}

/// Up to the first `closer` that no backslash escapes, or to the end of the line.
std::size_t length_until(std::string_view text, char closer) {
  std::size_t at = 1;
  while (at < text.size() && text[at] != closer && text[at] != '\n') at += text[at] == '\\' ? 2 : 1;
  return std::min(at + 1, text.size());
}

std::size_t token_length(std::string_view text) {
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
  if (text.starts_with("//") || text.starts_with('#')) return length_until(text, '\n');
  if (text.starts_with('"') || text.starts_with('\'')) return length_until(text, text.front());
  if (text.starts_with("->") || text.starts_with("::")) return 2;
  const bool number = text.front() >= '0' && text.front() <= '9';
  const auto* const end =
      std::ranges::find_if_not(text, [&](char c) { return in_word(c) || (number && c == '\''); });
  return std::max<std::size_t>(1, static_cast<std::size_t>(end - text.begin()));
}

}  // namespace

/// A definition, cut into the statements of its outermost block. An `else` starts one of its own.
class SourceShape::Function {
 public:
  using Tokens = std::span<const Token>;

  /// `tokens` start on the line of its name. It has no statements if they make no sense.
  Function(Tokens tokens, std::string_view failing_callee) : callee_{failing_callee} {
    std::size_t start = 0;
    int depth = 0;
    bool in_body = false;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      const std::string& text = tokens[at].text;
      if (!in_body && depth == 0 && text == "{") {
        head_ = tokens.first(at);
        in_body = true;
        start = at + 1;
        continue;
      }
      depth += is_one_of(text, {"{", "("}) ? 1 : is_one_of(text, {"}", ")"}) ? -1 : 0;
      if (depth < 0) return;
      if (in_body && depth == 0 && is_one_of(text, {";", "}"})) {
        if (at > start) statements_.push_back(tokens.subspan(start, at + 1 - start));
        start = at + 1;
      }
    }
    statements_.clear();
  }

  [[nodiscard]] Duty duty(std::string_view name, std::uint32_t line) const {
    const auto holds_line = [&](Tokens part) {
      return part.front().line <= line && line <= part.back().line;
    };
    if (!has(head_, {name}) || std::ranges::none_of(statements_, holds_line)) return Duty::kUnknown;
    if (has(head_, {"noreturn", "_Noreturn", "__noreturn__"}) && is_short()) return Duty::kFails;
    if (only_checks()) return Duty::kChecks;
    bool every_branch_fails = false;
    for (const Tokens statement : statements_) {
      const std::string& first = statement.front().text;
      if (fails(statement)) return Duty::kFails;
      if (has(statement, {"return", "goto", "co_return"})) break;
      if (holds_line(statement) && is_macro(first)) return Duty::kUnknown;
      every_branch_fails =
          (first == "if" || (first == "else" && every_branch_fails)) && ends_failing(statement);
      if (every_branch_fails && first == "else" && statement[1].text != "if") return Duty::kFails;
      if (first == "switch" && has(statement, {"default"}) && !has(statement, {"break"}) &&
          ends_failing(statement))
        return Duty::kFails;
    }
    return Duty::kOrdinary;
  }

 private:
  static bool has(Tokens tokens, Words words) {
    return std::ranges::any_of(tokens, [&](const Token& token) { return is_one_of(token.text, words); });
  }

  static Tokens after_condition(Tokens statement) {
    int depth = 0;
    for (std::size_t at = 0; at < statement.size(); ++at) {
      if (statement[at].text == "(") ++depth;
      if (statement[at].text == ")" && --depth == 0) return statement.subspan(at + 1);
    }
    return {};
  }

  /// A long function that ends by exiting is a program's main loop.
  [[nodiscard]] bool is_short() const {
    constexpr std::uint32_t kLines = 30;
    return statements_.back().back().line - head_.front().line < kLines;
  }

  /// Whether it is a throw, or a call that cannot return.
  [[nodiscard]] bool fails(Tokens statement) const {
    if (!statement.empty() && is_one_of(statement[0].text, {"return"})) statement = statement.subspan(1);
    if (!statement.empty() && statement[0].text == "::") statement = statement.subspan(1);
    bool member = false;
    for (; statement.size() > 2 && is_one_of(statement[1].text, {"::", ".", "->"});
         statement = statement.subspan(2))
      member = statement[0].text != "std";
    if (statement.size() < 2) return false;
    const std::string& name = statement[0].text;
    if (name == "throw" || (name == callee_ && is_one_of(statement[1].text, {"(", "<"}))) return true;
    if (member || statement.size() < 4 || statement[1].text != "(") return false;
    const std::string& argument = statement[2].text;
    if (name == "assert") {
      return (is_one_of(argument, {"0", "false"}) && is_one_of(statement[3].text, {")", "&"})) ||
             (argument == "!" && statement[3].text == "\"");
    }
    if (is_one_of(name, {"exit", "_exit", "_Exit"}))
      return is_short() && !is_one_of(argument, {"0", "EXIT_SUCCESS"});
    if (name == "raise") return is_one_of(argument, {"SIGABRT", "SIGTRAP", "SIGILL", "SIGSEGV"});
    return is_one_of(name, {"abort", "terminate", "rethrow_exception", "throw_with_nested", "__builtin_trap",
                            "__builtin_abort", "__assert_fail"});
  }

  /// Of a branch: whether the last statement within it fails.
  [[nodiscard]] bool ends_failing(Tokens branch) const {
    if (branch.front().text == "else") branch = branch.subspan(1);
    if (!branch.empty() && is_one_of(branch.front().text, {"if", "switch"})) branch = after_condition(branch);
    if (!branch.empty() && branch.back().text == "}") branch = branch.first(branch.size() - 1);
    if (branch.empty()) return false;
    std::size_t start = branch.size() - 1;
    // Braces within a statement, as in "throw Error{code};", do not end one.
    for (int depth = 0; start > 0; --start) {
      const std::string& before = branch[start - 1].text;
      const bool closes = before == "}" && (depth > 0 || is_one_of(branch[start].text, {";", ")", ","}));
      if (depth == 0 && !closes && is_one_of(before, {";", "{", "}", "default"})) break;
      depth += closes ? 1 : before == "{" ? -1 : 0;
    }
    return fails(branch.subspan(branch[start].text == ":" ? start + 1 : start));
  }

  /// "if (!ok) fail" and no more, or "if (ok) return; fail", where `ok` is a parameter that is a truth value.
  [[nodiscard]] bool only_checks() const {
    const Tokens test = statements_.front();
    const Tokens action = after_condition(test);
    if (test.front().text != "if" || action.empty()) return false;
    std::vector<std::string_view> names;
    for (const Token& token : test.subspan(1, test.size() - action.size() - 1)) {
      if (!is_one_of(token.text, {"(", ")", "!", "not", "likely", "unlikely"}))
        names.emplace_back(token.text);
    }
    const auto declares = [&](const Token& type, const Token& name) {
      return is_one_of(type.text, {"bool", "_Bool", "int"}) && name.text == names.front();
    };
    if (names.size() != 1 || std::ranges::adjacent_find(head_, declares) == head_.end()) return false;
    if (statements_.size() == 1) return ends_failing(test);
    const auto bare_return = [](const Token& a, const Token& b) {
      return a.text == "return" && b.text == ";";
    };
    return action.size() <= 4 && std::ranges::adjacent_find(action, bare_return) != action.end() &&
           std::ranges::none_of(std::span{statements_}.subspan(1),
                                [](Tokens part) { return has(part, {"return"}); }) &&
           fails(statements_.back());
  }

  std::string_view callee_;
  Tokens head_;
  std::vector<Tokens> statements_;
};

SourceShape::SourceShape(std::string_view source) {
  for (std::uint32_t line = 1; !source.empty();) {
    const std::string_view text = source.substr(0, token_length(source));
    if (text.front() == '"' || text.front() == '\'') {
      tokens_.push_back({{text.front()}, line});
    } else if (text.front() > ' ' && text.front() != '#' && (text.front() != '/' || text.size() == 1)) {
      tokens_.push_back({std::string{text}, line});
    }
    line += static_cast<std::uint32_t>(std::ranges::count(text, '\n'));
    source.remove_prefix(text.size());
  }
}

std::vector<SourceShape::Token>::const_iterator SourceShape::first_from(std::uint32_t line) const {
  return std::ranges::lower_bound(tokens_, line, {}, &Token::line);
}

std::vector<std::string_view> SourceShape::words_of(std::uint32_t line) const {
  std::vector<std::string_view> words;
  for (auto token = first_from(line); token != tokens_.end() && token->line == line; ++token)
    words.emplace_back(token->text);
  return words;
}

Duty SourceShape::duty_of(std::string_view function, std::uint32_t first_line, std::uint32_t line,
                          std::string_view failing_callee) const {
  auto start = first_from(first_line);
  // Its type and attributes may be on earlier lines.
  while (start != tokens_.begin() && !is_one_of(start[-1].text, {";", "{", "}"})) --start;
  return Function{{start, tokens_.end()}, failing_callee}.duty(function, line);
}

std::uint32_t SourceShape::start_of_run(std::uint32_t line) const {
  const auto branches = [](std::string_view word) {
    return is_one_of(
        word, {"{", "}", ":", "if", "else", "for", "while", "do", "break", "continue", "return", "goto"});
  };
  std::uint32_t start = 0;
  for (;;) {
    const std::vector<std::string_view> words = words_of(line);
    if (words.empty() || words.back() != ";" || std::ranges::any_of(words, branches)) return start;
    const auto first = first_from(line);
    // Otherwise it is the whole body of the branch on the line above.
    if (first == tokens_.begin() || !is_one_of(first[-1].text, {";", "{", "}", ":"})) return start;
    start = line;
    line = first[-1].line;
  }
}

std::vector<std::string> SourceShape::variables_in(std::uint32_t line) const {
  const std::vector<std::string_view> words = words_of(line);
  std::vector<std::string> names;
  for (std::size_t at = 0; at + 1 < words.size(); ++at) {
    const std::string_view word = words[at];
    const bool type =
        word.ends_with("_t") || is_name(words[at + 1]) ||
        is_one_of(word, {"char", "short", "int", "long", "unsigned", "void", "float", "double", "sizeof"});
    const bool member = at > 0 && is_one_of(words[at - 1], {".", "->", "struct"});
    if (is_name(word) && !is_macro(word) && !type && !member && !is_one_of(words[at + 1], {"(", "::"}) &&
        std::ranges::count(names, word) == 0) {
      names.emplace_back(word);
    }
  }
  return names;
}

}  // namespace beagle
