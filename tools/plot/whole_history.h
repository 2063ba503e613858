#pragma once

#include <span>

#include "tools/plot/history.h"

namespace beagle {

/// A campaign's history from those of its instances. Speed and findings add up; coverage and the queue, which
/// instances share, are the highest; operators' shares are the mean. Its time passes while any instance runs.
[[nodiscard]] History whole_history(std::span<const History> instances);

}  // namespace beagle
