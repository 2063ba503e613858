#pragma once

#include <cstdint>

namespace beagle::runtime {

/// The program, or one of its libraries.
struct LoadedFile {
  /// Empty for the program itself.
  const char* name;
  /// What the loader added to the file's own addresses.
  std::uintptr_t bias;
};

/// Gives false if `address` lies in none.
bool find_loaded_file(std::uintptr_t address, LoadedFile& file);

/// Whether a module of the file has registered.
bool is_instrumented(const LoadedFile& file);

/// Sets wire::Module::logging, also in modules that register later.
void switch_modules_to_logging();

}  // namespace beagle::runtime
