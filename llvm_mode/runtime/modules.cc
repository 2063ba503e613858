#include "llvm_mode/runtime/modules.h"

#include <link.h>

#include "llvm_mode/runtime/afl_host.h"
#include "llvm_mode/runtime/connection.h"
#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {
namespace {

constexpr std::uint32_t kMaxInstrumentedFiles = 256;
std::uintptr_t instrumented_biases[kMaxInstrumentedFiles];
std::uint32_t instrumented_count;

/// A file's wire::Module::logging.
struct LoggingSwitch {
  std::uint8_t* flag;
  std::uintptr_t bias;
  std::uint64_t name_hash;
};
LoggingSwitch switches[kMaxInstrumentedFiles];
std::uint32_t switch_count;
bool logging;

struct Search {
  std::uintptr_t address;
  LoadedFile* file;
};

int examine_file(dl_phdr_info* info, std::size_t /*size*/, void* context) {
  const auto& search = *static_cast<Search*>(context);
  for (int index = 0; index < info->dlpi_phnum; ++index) {
    const auto& segment = info->dlpi_phdr[index];
    if (segment.p_type == PT_LOAD && search.address - info->dlpi_addr - segment.p_vaddr < segment.p_memsz) {
      *search.file = {info->dlpi_name != nullptr ? info->dlpi_name : "", info->dlpi_addr};
      return 1;
    }
  }
  return 0;
}

std::uint64_t hash_name(std::uint64_t seed, const LoadedFile& file) {
  constexpr std::uint64_t kMultiplier = 0x9e3779b97f4a7c15;
  std::uint64_t key = seed * kMultiplier;
  for (const char* letter = file.name; *letter != '\0'; ++letter) {
    key = (key ^ key >> 32 ^ static_cast<std::uint8_t>(*letter)) * kMultiplier;
  }
  return key;
}

/// Tells apart two copies of one source file, in one library or in two. Never 0, which marks a free slot.
std::uint64_t key_of(const wire::Module& module, std::uintptr_t anchor, const LoadedFile& file) {
  return hash_name(module.id ^ (anchor - file.bias), file) | 1;
}

/// Returns where the new counters end, or 0 if the map is full.
std::uint32_t extend_map(wire::Report& report, std::uint32_t edges) {
  std::uint64_t packed = __atomic_load_n(&report.edge_count, __ATOMIC_RELAXED);
  for (;;) {
    const std::uint64_t end = (packed & 0xffffffff) + edges;
    if (end > wire::kFeatures.first) return 0;
    const auto count = static_cast<std::uint32_t>(end);
    if (__atomic_compare_exchange_n(&report.edge_count, &packed, wire::pack_edge_count(count), false,
                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
      return count;
    }
  }
}

void announce(wire::Report& report, const wire::ModuleRecord& record, const LoadedFile& file) {
  const auto next = [](std::uint32_t& count) { return __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED); };
  report.module_records[next(report.module_count) % wire::kMaxModules] = record;
  if (file.name[0] == '\0' || is_instrumented(file)) return;
  copy_bytes(report.libraries[next(report.library_count) % wire::kMaxLibraries], file.name,
             smaller<std::size_t>(text_length(file.name) + 1, wire::kMaxPath));
}

bool sets_marks(const wire::Module& module) { return module.version >= 4 && module.marks != nullptr; }

/// The first process to load a module places it for all. Returns where its counters end, or 0.
std::uint32_t place(wire::Report& report, std::uint64_t key, const wire::Module& module,
                    const LoadedFile& file) {
  for (std::uint32_t probe = 0; probe < wire::kMaxModules; ++probe) {
    wire::ModuleSlot& slot = report.modules[((key >> 40) + probe) % wire::kMaxModules];
    std::uint64_t holder = 0;
    __atomic_compare_exchange_n(&slot.key, &holder, key, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    if (holder != 0 && holder != key) continue;
    if (slot.end != 0) return slot.end;
    slot.end = extend_map(report, module.edge_count);
    if (slot.end == 0) return 0;
    announce(report, {module.id, slot.end - module.edge_count}, file);
    if (sets_marks(module)) __atomic_fetch_add(&report.marked_edges, module.edge_count, __ATOMIC_RELAXED);
    return slot.end;
  }
  return 0;
}

void note_switch(std::uint8_t* flag) {
  if (logging) *flag = 1;
  const bool known = switch_count > 0 && switches[switch_count - 1].flag == flag;
  LoadedFile file{"", 0};
  if (known || switch_count == kMaxInstrumentedFiles || !find_loaded_file(address_of(flag), file)) return;
  switches[switch_count++] = {flag, file.bias, hash_name(0, file)};
}

}  // namespace

void register_module(wire::Module& module, std::uintptr_t anchor) {
  const Connection* const fuzzer = connection();
  AflHost* const host = fuzzer == nullptr ? AflHost::get() : nullptr;
  if ((fuzzer == nullptr && host == nullptr) || module.version > wire::kModuleVersion ||
      module.edge_count == 0)
    return;
  LoadedFile file{"", 0};
  find_loaded_file(anchor, file);
  const std::uint64_t key = key_of(module, anchor, file);
  if (host != nullptr) {
    std::uint8_t* const counters = host->place(key, module.edge_count);
    if (counters != nullptr) module.counters = counters;
    return;
  }
  const std::uint32_t end = place(*fuzzer->report, key, module, file);
  if (end < module.edge_count || end > wire::kFeatures.first) return;
  module.counters = fuzzer->coverage->counters + (end - module.edge_count);
  if (sets_marks(module))
    module.marks = fuzzer->coverage->marks + (end - module.edge_count) / wire::kEdgesPerMark;
  module.ticks = &fuzzer->coverage->ticks;
  if (module.version >= 2 && module.logging != nullptr) note_switch(module.logging);
  if (module.version >= 3) {
    module.forced = fuzzer->orders->forced;
  } else {
    __atomic_fetch_or(&fuzzer->report->habits, wire::kHasOldTwins, __ATOMIC_RELAXED);
  }
  if (!is_instrumented(file) && instrumented_count < kMaxInstrumentedFiles) {
    instrumented_biases[instrumented_count++] = file.bias;
  }
}

bool find_loaded_file(std::uintptr_t address, LoadedFile& file) {
  Search search{address, &file};
  return dl_iterate_phdr(examine_file, &search) != 0;
}

bool is_instrumented(const LoadedFile& file) {
  for (std::uint32_t index = 0; index < instrumented_count; ++index) {
    if (instrumented_biases[index] == file.bias) return true;
  }
  return false;
}

void switch_logging(bool on) {
  logging = on;
  for (std::uint32_t index = 0; index < switch_count; ++index) {
    const LoggingSwitch& each = switches[index];
    LoadedFile file{"", 0};
    // A library may have been closed, and another opened in its place.
    if (find_loaded_file(address_of(each.flag), file) && file.bias == each.bias &&
        hash_name(0, file) == each.name_hash) {
      *each.flag = on ? 1 : 0;
    }
  }
}

}  // namespace beagle::runtime

[[gnu::visibility("default")]] void __beagle_register_module(beagle::wire::Module* module) {
  beagle::runtime::register_module(*module, beagle::runtime::address_of(module));
}
