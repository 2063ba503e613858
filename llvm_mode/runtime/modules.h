#pragma once

#include <cstdint>

#include "base/wire/module.h"

namespace beagle::runtime {

/// The program, or one of its libraries.
struct LoadedFile {
  /// Empty for the program itself.
  const char* name;
  /// What the loader added to the file's own addresses.
  std::uintptr_t bias;
};

/// Points `module` at the fuzzer's map, if there is a fuzzer. `anchor` is an address in the module's file
/// that no other module uses.
void register_module(wire::Module& module, std::uintptr_t anchor);

/// Gives false if `address` lies in none.
bool find_loaded_file(std::uintptr_t address, LoadedFile& file);

/// Whether a module of the file has registered.
bool is_instrumented(const LoadedFile& file);

/// Sets wire::Module::logging, also in modules that register later.
void switch_logging(bool on);

}  // namespace beagle::runtime
