#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/wire/options.h"

// Takes tests apart and puts them together; see base/wire/options.h.
namespace beagle {

/// What goes between the program's name and the user's own arguments.
using OptionWords = std::vector<std::string>;

[[nodiscard]] inline ByteView head_of(ByteView test) {
  return test.first(wire::head_size(test.data(), test.size()));
}
[[nodiscard]] inline ByteView input_of(ByteView test) { return test.subspan(head_of(test).size()); }
[[nodiscard]] OptionWords options_of(ByteView test);

/// Never empty. It ends before the first word that does not fit or holds a NUL.
[[nodiscard]] Bytes head_for(std::span<const std::string> words);
/// The input loses its end if the head would take the test past the limit for one.
[[nodiscard]] Bytes test_of(ByteView head, ByteView input);

}  // namespace beagle
