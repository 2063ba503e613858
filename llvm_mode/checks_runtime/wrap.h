#pragma once

/// Begins the definition of a function that takes the calls of `symbol`, and declares `real_NAME` for the
/// original. afl-cc gives the linker a --wrap for each one that it finds in an object of this folder. The
/// original is weak, since each build has only some of the sanitizers.
#define BEAGLE_WRAP(Result, name, symbol, ...)                                                     \
  [[gnu::weak, gnu::visibility("default")]] Result real_##name(__VA_ARGS__) asm("__real_" symbol); \
  [[gnu::visibility("default")]] Result wrap_##name(__VA_ARGS__) asm("__wrap_" symbol);            \
  Result wrap_##name(__VA_ARGS__)
