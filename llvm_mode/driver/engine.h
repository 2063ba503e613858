#pragma once

namespace fuzzer::driver {

/// Replaces this process by the engine, a program of which every harness holds a copy. So the engine shares
/// neither a C++ library nor a sanitizer with the harness, which it starts anew as its target.
///
/// The engine's arguments are this program's path, the number of arguments that the user gave it, those, and
/// then the ones of `argv`, which LLVMFuzzerInitialize() may have changed.
[[noreturn]] void become_engine(int argc, char** argv);

}  // namespace fuzzer::driver
