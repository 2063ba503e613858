#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "llvm_mode/wrapper/invocation.h"

// Which of a user's flags a checking build repeats. Only those that are known to load no code and to write no
// file get through, both when a command is recorded and when the record is used.
namespace beagle::checking {

using wrapper::Arguments;

/// An option with the word that it takes, or an input.
struct Option {
  std::string name;
  std::optional<std::string> value;
  /// For an input, the -x that is in force.
  std::string language;

  [[nodiscard]] bool is_input() const { return name == "-" || !name.starts_with('-'); }
};

[[nodiscard]] std::vector<Option> options_of(const Arguments& arguments);

/// The flags that decide what a source means, and the -O. Applying it twice changes nothing.
[[nodiscard]] Arguments compile_flags(const Arguments& arguments);

struct LinkWord {
  enum class Kind {
    /// For clang.
    kDriver,
    /// For the linker, with any value joined on.
    kLinker,
    kInput,
    /// What follows -l.
    kLibrary,
    /// What follows -L.
    kFolder,
  };
  Kind kind;
  std::string text;

  bool operator==(const LinkWord&) const = default;
};

/// What goes into a link, in order. Sources are left out, and so are the C library and its start-up files.
[[nodiscard]] std::vector<LinkWord> link_words(const Arguments& arguments);

/// Adds `word` in a form that link_words() reads back.
void append(Arguments& arguments, const LinkWord& word);

/// Whether a library at this path came with the system.
[[nodiscard]] bool belongs_to_system(const std::filesystem::path& path);

/// Whether `word` is in `list`, which has a space between words. There, a final '*' stands for any ending.
[[nodiscard]] bool matches(std::string_view word, std::string_view list);

/// Leaves out empty parts.
[[nodiscard]] std::vector<std::string> split(std::string_view text, char separator);

}  // namespace beagle::checking
