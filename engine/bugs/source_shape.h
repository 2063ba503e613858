#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// What the text of C or C++ says about a place in it. Nothing is preprocessed, so in doubt it says nothing.
namespace beagle {

/// What a function that a failure came through is for.
enum class Duty : std::uint8_t {
  kUnknown,
  /// It does work of its own, and can return.
  kOrdinary,
  /// It never returns, as die("why").
  kFails,
  /// It only fails on its caller's word, as require(size < 8).
  kChecks
};

class SourceShape {
 public:
  explicit SourceShape(std::string_view source);

  /// Of `function`, which starts at `first_line` and failed at `line`. `failing_callee` never returns, or is
  /// empty.
  [[nodiscard]] Duty duty_of(std::string_view function, std::uint32_t first_line, std::uint32_t line,
                             std::string_view failing_callee) const;

  /// The first of the plain statements that lead to `line` with no branch or block between. 0 if it is not
  /// one.
  [[nodiscard]] std::uint32_t start_of_run(std::uint32_t line) const;

  /// The variables that `line` names, without members, functions and the usual types.
  [[nodiscard]] std::vector<std::string> variables_in(std::uint32_t line) const;

 private:
  struct Token {
    std::string text;
    std::uint32_t line;
  };
  class Function;

  [[nodiscard]] std::vector<Token>::const_iterator first_from(std::uint32_t line) const;
  [[nodiscard]] std::vector<std::string_view> words_of(std::uint32_t line) const;

  /// Words and single signs. A literal is its opening quote; comments and directives are left out.
  std::vector<Token> tokens_;
};

}  // namespace beagle
