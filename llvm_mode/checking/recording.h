#pragma once

#include <filesystem>
#include <string>

#include "llvm_mode/wrapper/compiler.h"
#include "llvm_mode/wrapper/invocation.h"
#include "llvm_mode/wrapper/settings.h"

// What afl-cc does in an ordinary build, so that checking builds can be made later.
namespace beagle::checking {

/// Sets the recorder's orders in the environment, and gives the flags that make clang load it.
[[nodiscard]] wrapper::Arguments prepare_recorder(wrapper::Compiler compiler,
                                                  const wrapper::Invocation& invocation,
                                                  const wrapper::Settings& settings,
                                                  const std::filesystem::path& support);

/// Returns only in a new child, which is to become the compiler. This process waits for it, adds the link's
/// record to the file that it made, and ends as it did. An object that held the record would show in the
/// linker's map and dependency files.
void record_link_afterwards(wrapper::Compiler compiler, const wrapper::Invocation& invocation);

}  // namespace beagle::checking
