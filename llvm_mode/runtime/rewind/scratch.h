#pragma once

namespace beagle::runtime {

/// Removes all that the folder holds, and follows no link. Gives false if something is left.
[[nodiscard]] bool empty_folder(const char* path);

}  // namespace beagle::runtime
