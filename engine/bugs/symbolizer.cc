#include "engine/bugs/symbolizer.h"

#include <fcntl.h>

#include <algorithm>
#include <cinttypes>
#include <cstdlib>

#include "base/json.h"
#include "base/text.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// The first answer about a large program needs its debug information read.
constexpr auto kPatience = 30s;
constexpr std::string_view kInterceptor = "__interceptor_";

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

bool is_runtime_function(const std::string& function) {
  return starts_with_any(short_name(function), {"__asan",
                                                "__msan",
                                                "__ubsan",
                                                "__tsan",
                                                "__lsan",
                                                "__sanitizer",
                                                kInterceptor,
                                                "___interceptor_",
                                                "operator new",
                                                "operator delete",
                                                "std::",
                                                "__gnu_cxx::",
                                                "__cxa_",
                                                "__clang_call_terminate",
                                                "__libc_",
                                                "__assert_fail",
                                                "__beagle",
                                                "beagle::runtime::",
                                                "fuzzer::driver::",
                                                "beagle::hooks::",
                                                "LLVMFuzzerRunDriver"});
}

bool is_system_source(std::string_view file) {
  return starts_with_any(file, {"/usr/include/x86_64", "/usr/include/aarch64", "/usr/include/bits/"}) ||
         file.find("/include/c++/") != std::string_view::npos ||
         file.find("compiler-rt/lib/") != std::string_view::npos;
}

std::optional<fs::path> find_symbolizer() {
  for (const char* variable : {"LLVM_SYMBOLIZER_PATH", "ASAN_SYMBOLIZER_PATH"}) {
    if (const char* const chosen = std::getenv(variable)) return find_program(chosen);
  }
  return find_llvm_tool("llvm-symbolizer");
}

}  // namespace

std::optional<fs::path> find_llvm_tool(const std::string& name) {
  std::optional<fs::path> found = find_program(name);
  for (int version = 30; version >= 13 && !found; --version)
    found = find_program(name + "-" + std::to_string(version));
  return found;
}

bool is_system_library(const std::string& path) {
  return starts_with_any(
      fs::path{path}.filename().native(),
      {"libc.so", "libm.so", "libdl.so", "librt.so", "libpthread.so", "libresolv.so", "ld-linux", "ld-musl",
       "linux-vdso", "libgcc_s.so", "libstdc++.so", "libc++.so", "libc++abi.so", "libunwind.so", "libasan.so",
       "libubsan.so", "libtsan.so", "liblsan.so", "libclang_rt."});
}

std::vector<Frame> Symbolizer::ask(const Frame& raw) {
  if (failed_) return {};
  if (!process_) {
    const std::optional<fs::path> program = find_symbolizer();
    failed_ = !program;
    if (failed_) return {};
    // Without DEBUGINFOD_URLS it stays off the network.
    std::vector<std::string> environment;
    if (const char* const libraries = std::getenv("LD_LIBRARY_PATH")) {
      environment.push_back(std::string{"LD_LIBRARY_PATH="} + libraries);
    }
    process_.emplace(std::vector<std::string>{*program, "--output-style=JSON"}, environment);
  }
  // It has no way to quote every name, so such a file is named by a descriptor.
  const bool awkward = raw.module.find_first_of("\"\n\r") != std::string::npos;
  if (awkward && !opened_[raw.module])
    opened_[raw.module].reset(::open(raw.module.c_str(), O_PATH | O_CLOEXEC));
  const std::string name =
      awkward ? format("/proc/%d/fd/%d", ::getpid(), opened_[raw.module].get()) : raw.module;
  process_->write(format("CODE \"%s\" 0x%" PRIx64 "\n", name.c_str(), raw.address));
  const std::optional<Json> answer = Json::parse(process_->read_line(kPatience).value_or(""));
  failed_ = !answer;
  if (failed_) return {};

  std::vector<Frame> frames;
  for (const Json& symbol : (*answer)["Symbol"].items()) {
    Frame& frame = frames.emplace_back(raw);
    frame.function = symbol["FunctionName"].text();
    frame.line = static_cast<std::uint32_t>(symbol["Line"].number());
    frame.first_line = static_cast<std::uint32_t>(symbol["StartLine"].number());
    frame.file = fs::path{symbol["FileName"].text()}.lexically_normal();
  }
  // With no line at all, the name is only that of the nearest symbol.
  if (std::ranges::all_of(frames, [](const Frame& frame) { return frame.line == 0; })) frames.clear();
  return frames;
}

const ElfFile::Symbol* Symbolizer::function_at(const Frame& raw) {
  const auto [entry, added] = symbols_.try_emplace(raw.module);
  if (added) entry->second = ElfFile{raw.module}.functions();
  const std::vector<ElfFile::Symbol>& symbols = entry->second;
  const auto end = std::ranges::upper_bound(symbols, raw.address, {}, &ElfFile::Symbol::address);
  const ElfFile::Symbol* best = nullptr;
  // Of several names for one function, an interceptor's says most, and otherwise the shortest.
  for (auto symbol = std::make_reverse_iterator(end);
       symbol != symbols.rend() && raw.address - symbol->address < symbol->size; ++symbol) {
    if (symbol->name.find(kInterceptor) != std::string::npos) return &*symbol;
    if (best == nullptr || symbol->name.size() < best->name.size()) best = &*symbol;
  }
  return best;
}

const Symbolizer::Resolved& Symbolizer::resolve(const Frame& raw) {
  const auto [entry, added] = resolved_.try_emplace({raw.module, raw.address});
  Resolved& resolved = entry->second;
  if (!added) return resolved;
  const ElfFile::Symbol* const function = function_at(raw);
  const std::string symbol = function != nullptr ? demangled(function->name) : "";
  const bool system = is_system_library(raw.module);
  resolved.interceptor = symbol.find(kInterceptor) != std::string::npos;
  if (!system) resolved.frames = ask(raw);
  if (resolved.frames.empty()) resolved.frames.emplace_back(raw).function = symbol;
  for (Frame& frame : resolved.frames) {
    frame.user = !system && !resolved.interceptor && !is_runtime_function(frame.function) &&
                 !is_system_source(frame.file);
  }
  return resolved;
}

std::vector<Frame> Symbolizer::symbolise(std::span<const Frame> stack) {
  std::vector<Frame> frames;
  for (std::size_t i = 0; i < stack.size(); ++i) {
    const Resolved& resolved = resolve(stack[i]);
    // An interceptor's own helpers, such as printf_common, have ordinary names but no lines.
    const auto lineless = [](const Frame& frame) { return frame.line == 0; };
    if (resolved.interceptor && i <= 2 && std::ranges::all_of(frames, lineless)) {
      for (Frame& frame : frames) frame.user = false;
    }
    frames.insert(frames.end(), resolved.frames.begin(), resolved.frames.end());
  }
  return frames;
}

}  // namespace beagle
