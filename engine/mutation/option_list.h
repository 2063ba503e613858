#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace beagle {

/// One of the target's command-line options.
struct KnownOption {
  std::string name;
  bool takes_value = false;
  /// Some that the program knows.
  std::vector<std::string> values{};
};

/// What the user has said of them.
struct OptionList {
  std::vector<KnownOption> added{};
  std::vector<std::string> left_out{};

  /// Also under a shorter name, with a value joined to it, or among other letters.
  [[nodiscard]] bool leaves_out(std::string_view word) const;
};

/// Each line is a comment after '#'; or an option and any values for it; or '!' and options to leave out.
/// Both throw a UserError that names the line.
[[nodiscard]] OptionList parse_option_list(ByteView contents, const std::string& name);
[[nodiscard]] OptionList read_option_list(const std::filesystem::path& file);

/// In the same form. Values that it could not hold are left out.
[[nodiscard]] std::string option_list_text(std::span<const KnownOption> options);

/// Whether a fuzzer may put it in a command: it is printable, has no @@ and is no absolute path.
[[nodiscard]] bool is_fit_for_command(std::string_view word);

}  // namespace beagle
