#pragma once

// Plain clang's code counts its edges in the program's own memory. Only libBeagleFuzzer.a defines these.
namespace beagle::runtime {

/// Sees to it that a run which dies moves them too. Gives false if the program has none.
[[gnu::weak]] bool watch_private_counters();
/// Into the map, leaving them zero.
[[gnu::weak]] void move_private_counters();
[[gnu::weak]] void clear_private_counters();

}  // namespace beagle::runtime
