#pragma once

namespace beagle::runtime {

/// Puts standard input back to its start, for the kernel, stdio and iostreams: they forget what they have
/// buffered, and that they met its end.
void restart_standard_input();

}  // namespace beagle::runtime
