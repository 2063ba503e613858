#pragma once

#include "llvm_mode/runtime/rewind/files.h"
#include "llvm_mode/runtime/rewind/heap.h"
#include "llvm_mode/runtime/rewind/mappings.h"
#include "llvm_mode/runtime/rewind/regions.h"
#include "llvm_mode/runtime/rewind/run.h"
#include "llvm_mode/runtime/rewind/signals.h"
#include "llvm_mode/runtime/rewind/snapshot.h"
#include "llvm_mode/runtime/rewind/surroundings.h"
#include "llvm_mode/runtime/rewind/threads.h"

namespace beagle::runtime {

/// Everything about the process that a run may change. Whatever is not here, a run gives up on.
struct Process {
  /// Stands in for the kernel.
  [[nodiscard]] long handle(const Call& call, const Registers& caller);

  /// What a page that the snapshot has made read-only should have; PROT_NONE for any other address.
  [[nodiscard]] int protection_to_restore(std::uintptr_t address) const;

  /// `own_memory` is where the runtime's mapping starts, and `stack_pointer` is the program's.
  [[nodiscard]] bool remember(std::uintptr_t own_memory, std::uintptr_t stack_pointer);
  /// Gives false if the process is beyond repair.
  [[nodiscard]] bool undo();

  long id;
  bool is_sandboxed;
  Heap heap;
  Surroundings surroundings;
  Signals signals;
  Threads threads;
  Mappings mappings;
  Files files;
  Regions regions;
  Snapshot snapshot;
};

}  // namespace beagle::runtime
