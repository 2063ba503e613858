#include "engine/bugs/code_reader.h"

#include <cinttypes>

#include "base/coprocess.h"
#include "base/error.h"
#include "base/text.h"
#include "base/text_file.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::size_t kLargestSource = 32U << 20;
/// In bytes of instrumented code. More is a main loop, which does not return either.
constexpr std::uint64_t kLargestHelper = 2048;

std::string unqualified(const Frame& frame) {
  std::string name = short_name(frame.function);
  name.erase(std::min(name.find("[abi:"), name.size()));
  return name.substr(name.rfind(':') + 1);
}

/// Whether the disassembly of `function` shows code, but no return and no jump to another function.
bool has_no_way_out(const std::string& module, const ElfFile::Symbol& function) {
  const std::optional<fs::path> disassembler = find_llvm_tool("llvm-objdump");
  if (!disassembler) return false;
  Coprocess listing{
      {*disassembler, "--disassemble", "--no-show-raw-insn",
       format("--start-address=0x%" PRIx64, function.address),
       format("--stop-address=0x%" PRIx64, function.address + function.size), fs::absolute(module)},
      {}};
  bool calls = false;
  while (const std::optional<std::string> line = listing.read_line(10s)) {
    const auto has = [&](const std::string& text) { return line->find(text) != std::string::npos; };
    if (has("\tret") || ((has("\tj") || has("\tnotrack")) && !has("<" + function.name + "+"))) return false;
    calls |= has("\tcall") || has("\tud2");
  }
  return calls;
}

}  // namespace

const SourceShape& CodeReader::source(const std::string& file) {
  if (const auto known = sources_.find(file); known != sources_.end()) return known->second;
  Bytes text;
  try {
    if (std::error_code error; fs::is_regular_file(file, error)) text = read_small_file(file, kLargestSource);
  } catch (const UserError&) {
    // The machine code has to do.
  }
  return sources_.emplace(file, as_text(text)).first->second;
}

bool CodeReader::never_returns(const Frame& frame, Symbolizer& symbolizer) {
  const ElfFile::Symbol* const function = symbolizer.function_at(frame);
  // "parse.cold" and "parse.part.0" are the failing parts of a function that does return.
  if (function == nullptr || function->size > kLargestHelper || function->name.find('.') != std::string::npos)
    return false;
  const auto [entry, added] = never_returns_.try_emplace({frame.module, function->address});
  if (added) entry->second = has_no_way_out(frame.module, *function);
  return entry->second;
}

void CodeReader::mark_helpers(Fault& fault, Symbolizer& symbolizer) {
  const bool deliberate =
      fault.sanitizer_report.empty() &&
      (fault.effect == Effect::kAbort || (fault.kind == kOutOfMemory && fault.signal != 0));
  if (!deliberate) return;
  std::string failing_callee;
  for (auto frame = fault.stack.begin(); frame != fault.stack.end(); ++frame) {
    if (!frame->user) continue;
    const std::string name = unqualified(*frame);
    if (name.empty() || name == "main" || name == "LLVMFuzzerTestOneInput") return;
    Duty duty = source(frame->file).duty_of(name, frame->first_line, frame->line, failing_callee);
    const bool inlined = frame + 1 != fault.stack.end() && frame[1].address == frame->address;
    if (duty == Duty::kUnknown && !inlined && never_returns(*frame, symbolizer)) duty = Duty::kFails;
    if (duty != Duty::kFails && duty != Duty::kChecks) return;
    frame->helper = true;
    failing_callee = duty == Duty::kFails ? name : "";
  }
}

void CodeReader::link_neighbours(Fault& fault) {
  const Frame& site = fault.site;
  if (site.line == 0 ||
      (fault.kind != "wild-access" && fault.kind != "segmentation-fault" && fault.kind != kBadFree))
    return;
  const SourceShape& shape = source(site.file);
  const std::uint32_t start = shape.start_of_run(site.line);
  if (start == 0) return;
  for (const std::string& variable : shape.variables_in(site.line)) {
    fault.cycle.push_back(format("%s in %s from %s:%u", variable.c_str(), short_name(site.function).c_str(),
                                 fs::path{site.file}.filename().c_str(), start));
  }
}

}  // namespace beagle
