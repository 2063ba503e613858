#pragma once

#include <string>
#include <string_view>

// For the pages that commands write. Each is one file, which loads nothing and runs no script.
namespace beagle::page {

/// The classes "c0", "c1" and so on each set a colour.
inline constexpr std::size_t kStyledSeries = 64;

/// All up to and including the heading. `style` is CSS beyond what the pages share.
[[nodiscard]] std::string begin(std::string_view title, std::string_view style = {});

/// Any text, made safe for an element or an attribute.
[[nodiscard]] std::string escaped(std::string_view text);
/// `style` names its classes.
[[nodiscard]] std::string element(const std::string& tag, std::string_view text,
                                  const std::string& style = "");
/// Lets what is too wide scroll by itself.
[[nodiscard]] std::string scrolling(const std::string& html);

}  // namespace beagle::page
