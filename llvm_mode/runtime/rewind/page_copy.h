#pragma once

#include <cstdint>

namespace beagle::runtime {

/// Makes `page` equal to `original`, and says whether it differed. Uses vector registers.
bool restore_page(std::uint8_t* page, const std::uint8_t* original);

}  // namespace beagle::runtime
