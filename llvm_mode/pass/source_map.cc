#include "llvm_mode/pass/source_map.h"

#include <llvm/IR/CFG.h>
#include <llvm/IR/IntrinsicInst.h>

#include <algorithm>
#include <set>

#include "base/wire/source_map.h"
#include "llvm_mode/pass/ir.h"

namespace beagle::pass {
namespace {

using llvm::BasicBlock;
using std::to_string;

std::string record(std::string text) {
  std::replace(text.begin(), text.end(), '\n', '?');
  return text + '\n';
}

std::string path_of(const llvm::DIFile* file) {
  if (file == nullptr) return {};
  const std::string name = file->getFilename().str();
  return name[0] == '/' ? name : file->getDirectory().str() + '/' + name;
}

/// A jump's line is often a brace, or that of a statement that it only passes by.
bool does_work(const llvm::Instruction& instruction) {
  const auto* jump = llvm::dyn_cast<llvm::BranchInst>(&instruction);
  return !instruction.isDebugOrPseudoInst() && !instruction.isLifetimeStartOrEnd() &&
         !llvm::isa<llvm::PHINode>(instruction) && !llvm::isa<llvm::UnreachableInst>(instruction) &&
         (jump == nullptr || jump->isConditional());
}

}  // namespace

std::string SourceMap::scope(const std::string& path, unsigned line, llvm::StringRef name) {
  const auto number = [&](std::map<std::string, std::size_t>& known, const std::string& text) {
    const auto [entry, added] = known.try_emplace(text, known.size());
    if (added) declarations_ += record(text);
    return to_string(entry->second);
  };
  return number(scopes_,
                "scope " + number(files_, "file " + path) + ' ' + to_string(line) + ' ' + name.str());
}

std::string SourceMap::scope(const llvm::DISubprogram& function, const llvm::DIFile* file) {
  std::string& known = known_scopes_[{&function, file}];
  if (known.empty()) {
    // A part of a function may be included from another file.
    known = scope(path_of(file), file == function.getFile() ? function.getLine() : 0,
                  function.getLinkageName().empty() ? function.getName() : function.getLinkageName());
  }
  return known;
}

std::string SourceMap::place(const llvm::DILocation& location) {
  return ' ' + scope(*location.getScope()->getSubprogram(), location.getFile()) + ' ' +
         to_string(location.getLine());
}

std::string SourceMap::contents(const BasicBlock& block) {
  std::set<std::string> places;
  std::set<std::string> callees;
  for (const llvm::Instruction& instruction : block) {
    if (!does_work(instruction)) continue;
    for (const llvm::DILocation* at = instruction.getDebugLoc().get(); at != nullptr;
         at = at->getInlinedAt()) {
      if (at->getLine() != 0) places.insert(place(*at));
    }
    const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
    if (callee != nullptr && !callee->isIntrinsic())
      callees.insert(record("calls " + callee->getName().str()));
  }
  std::string text;
  for (const std::string& each : places) text += each;
  if (!text.empty()) text = record("lines" + text);
  for (const std::string& each : callees) text += each;

  const llvm::Instruction& last = *block.getTerminator();
  if (llvm::isa<llvm::InvokeInst>(last)) return text + "invoke\n";
  if (last.getNumSuccessors() > 1 && last.getDebugLoc())
    text += record("branch" + place(*last.getDebugLoc()));
  return text;
}

void SourceMap::add(const llvm::Function& function, const Placement& placement, std::uint32_t first_counter) {
  llvm::DenseMap<const BasicBlock*, std::uint32_t> counters;
  for (const BasicBlock* block : placement.counted) counters[block] = ++first_counter;
  for (const RegisterLoop& loop : placement.register_loops) {
    if (loop.back_edge != nullptr) counters[loop.back_edge] = ++first_counter;
  }
  llvm::DenseMap<const BasicBlock*, unsigned> numbers;
  for (const BasicBlock& block : function) numbers.try_emplace(&block, numbers.size());

  const llvm::DISubprogram* source = function.getSubprogram();
  const std::string own_scope = source != nullptr
                                    ? scope(*source, source->getFile())
                                    : scope(function.getParent()->getSourceFileName(), 0, function.getName());
  functions_ += record("function " + own_scope + ' ' + function.getName().str());
  for (const BasicBlock& block : function) {
    functions_ += record("block " + to_string(counters.lookup(&block))) + contents(block);
    std::string next;
    for (const BasicBlock* successor : llvm::successors(&block)) next += ' ' + to_string(numbers[successor]);
    if (!next.empty()) functions_ += record("next" + next);
  }
}

void SourceMap::add_comparison(std::uint32_t id, const llvm::Instruction& comparison) {
  if (comparison.getDebugLoc())
    functions_ += record("comparison " + to_string(id) + place(*comparison.getDebugLoc()));
}

void SourceMap::attach(llvm::Module& module, std::uint64_t id, std::uint32_t edge_count) const {
  const std::string text = record("unit " + to_string(wire::kSourceMapVersion) + ' ' + to_string(id) + ' ' +
                                  to_string(edge_count)) +
                           declarations_ + functions_;
  append_to_section(module, wire::kSourceMapSection, text);
}

}  // namespace beagle::pass
