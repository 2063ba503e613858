#pragma once

#include "llvm_mode/runtime/arch/arch.h"
#include "llvm_mode/runtime/batch_cursor.h"
#include "llvm_mode/runtime/connection.h"

namespace beagle::runtime {

#if defined(BEAGLE_CAN_REWIND)

/// Sets aside the memory that rewinding needs, and says whether it can be done. Call it before forking.
bool reserve_rewind();

/// Turns this child of the fork server into a looper, and returns to let the program start. From then on the
/// program runs once for each input, and never really exits. Exits if the kernel refuses.
void start_rewinding(const Connection& fuzzer);

[[nodiscard]] bool is_rewinding();

/// For a program that takes its input from memory. Call it where each run should begin.
Input rewound_input();
/// The same for the options; see base/wire/options.h.
Input rewound_head();

#else

inline bool reserve_rewind() { return false; }
inline void start_rewinding(const Connection& /*fuzzer*/) {}
inline bool is_rewinding() { return false; }
inline Input rewound_input() { return {}; }
inline Input rewound_head() { return {}; }

#endif

}  // namespace beagle::runtime
