// Reading the map on an emulated processor would take longer than most runs, so the plugin holds the real
// cursor.

#include "llvm_mode/runtime/batch_cursor.h"

#include "qemu_mode/shim/ask.h"

namespace beagle::runtime {

using qemu::ask;
using qemu::Request;

void BatchCursor::keep_prefix_coverage(const Connection& /*fuzzer*/) { ask(Request::kKeepPrefixCoverage); }

Input BatchCursor::next(const Connection& fuzzer) {
  const std::uint64_t place = ask(Request::kNextInput);
  return {fuzzer.orders->inputs + static_cast<std::uint32_t>(place), static_cast<std::uint32_t>(place >> 32)};
}

void BatchCursor::finish_run(const Connection& /*fuzzer*/, wire::Ending ending, int signal) {
  ask(Request::kFinishRun, static_cast<std::uint64_t>(ending), static_cast<std::uint64_t>(signal));
}

void BatchCursor::retire() { ask(Request::kRetire); }

}  // namespace beagle::runtime
