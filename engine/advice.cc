#include "engine/advice.h"

#include <algorithm>
#include <cstdlib>

#include "base/coprocess.h"
#include "base/elf_file.h"
#include "base/text.h"
#include "engine/bugs/symbolizer.h"
#include "engine/source_coverage/source_map.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::size_t kMostNamed = 5;

bool mentions(const ElfFile& file, const char* section, std::initializer_list<std::string_view> names) {
  const std::string table = file.section(section);
  return std::ranges::any_of(
      names, [&](std::string_view name) { return table.find(name) != std::string_view::npos; });
}

std::string first_few(std::vector<std::string> names) {
  const std::size_t more = names.size() - std::min(names.size(), kMostNamed);
  names.resize(names.size() - more);
  return join(names, ", ") + (more == 0 ? "" : " and " + with_commas(more) + " more");
}

/// Asks the program's own loader, which runs none of its code for this.
std::vector<fs::path> linked_libraries(const fs::path& program) {
  const std::string interpreter = ElfFile{program}.section(".interp");
  if (interpreter.empty()) return {};
  std::vector<std::string> environment;
  if (const char* const folders = std::getenv("LD_LIBRARY_PATH"))
    environment.push_back(std::string{"LD_LIBRARY_PATH="} + folders);
  Coprocess loader{{interpreter, "--list", program}, environment};
  std::vector<fs::path> libraries;
  while (const std::optional<std::string> line = loader.read_line(2s)) {
    const std::size_t arrow = line->find(" => ");
    const std::size_t address = line->rfind(" (0x");
    if (arrow < address && address != std::string::npos)
      libraries.emplace_back(line->substr(arrow + 4, address - arrow - 4));
  }
  return libraries;
}

}  // namespace

std::optional<std::string> advice_on_libraries(const TargetOptions& target) {
  const bool emulated = target.emulated;
  if (!target.instrumented || (emulated && target.cover_libraries)) return std::nullopt;
  std::vector<std::string> names;
  for (const fs::path& library : linked_libraries(find_program(target.command.front()).value_or(""))) {
    if (!is_system_library(library) &&
        !mentions(ElfFile{library}, ".dynstr",
                  {"__beagle_register_module", "__afl_area_ptr", "__sanitizer_cov_"})) {
      names.push_back(printable(library.filename().native()));
    }
  }
  if (names.empty()) return std::nullopt;
  return (emulated ? "No coverage from " : "No instrumentation in ") + first_few(names) +
         ", which the target loads. If the code to test is there, " +
         (emulated ? "set AFL_INST_LIBS=1." : "build it with afl-cc too.");
}

std::optional<std::string> advice_on_stability(const TargetOptions& target, Evaluator& evaluator) {
  const SourceMap map =
      SourceMap::read(find_program(target.command.front()).value_or(""), evaluator.map_layout());
  std::map<std::string, int> edges_by_function;
  for (const SourceMap::Block& block : map.blocks) {
    if (!block.edge || !evaluator.seen().unstable(*block.edge)) continue;
    // Scopes are numbered as they are met, so the last is the most deeply inlined.
    std::uint32_t scope = map.functions[block.function].scope;
    if (!block.lines.empty()) scope = std::ranges::max(block.lines, {}, &SourceMap::Place::scope).scope;
    ++edges_by_function[printable(short_name(demangled(map.scopes[scope].name)))];
  }
  if (edges_by_function.empty()) return std::nullopt;
  std::vector<std::string> names;
  names.reserve(edges_by_function.size());
  for (const auto& [name, edges] : edges_by_function) names.push_back(name);
  std::ranges::stable_sort(names, std::greater{},
                           [&](const std::string& name) { return edges_by_function[name]; });
  return "Stability is low: one input takes different paths in " + first_few(names) +
         ". Look there for the clock, random numbers, threads or state kept between inputs.";
}

}  // namespace beagle
