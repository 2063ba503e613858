#include "engine/execution/sanitizer_options.h"

#include <string_view>

namespace beagle {
namespace {

/// Nobody reads a report, so none is symbolised and no allocation records its stack. Leak checks would take
/// longer than the runs, and a fault is a crash without the sanitizer's help.
constexpr std::string_view kQuickSanitizer =
    "symbolize=0:malloc_context_size=0:allocator_may_return_null=1:handle_segv=0:handle_sigbus=0:"
    "handle_sigfpe=0:handle_sigill=0:handle_abort=0:detect_leaks=0";

/// The last setting of a key counts, so the user's win over our defaults. A report must end in a signal.
void merge_options(std::string& options, std::string_view defaults) {
  options = std::string{defaults} + ":" + options + ":abort_on_error=1";
}

}  // namespace

void set_sanitizer_options(Environment& variables) {
  merge_options(variables["ASAN_OPTIONS"], std::string{kQuickSanitizer} + ":detect_odr_violation=0");
  merge_options(variables["MSAN_OPTIONS"], kQuickSanitizer);
  // The other sanitizers read this one too, and last, so it must not undo what the user asked of them.
  merge_options(variables["UBSAN_OPTIONS"], "halt_on_error=1");
}

void set_sanitizer_options(Environment& variables, const TargetOptions&, const std::filesystem::path&) {
  set_sanitizer_options(variables);
}

}  // namespace beagle
