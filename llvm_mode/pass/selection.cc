#include "llvm_mode/pass/selection.h"

#include <fnmatch.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

#include "base/wire/selection.h"

namespace beagle::pass {
namespace {

using llvm::Attribute;

struct Rule {
  bool allows;
  bool names_file;
  std::string pattern;
};

std::vector<Rule> read_rules() {
  std::vector<Rule> rules;
  const char* path = std::getenv(wire::kSelectionVariable);
  if (path == nullptr) return rules;
  std::ifstream file{path};
  for (std::string line; std::getline(file, line) && line.size() > 2;) {
    rules.push_back({line[0] == wire::kAllow, line[1] == wire::kFile, line.substr(2)});
  }
  return rules;
}

/// Its absolute path, and each end of that which follows a slash.
std::vector<std::string> file_names(const llvm::Function& function) {
  const llvm::DISubprogram* source = function.getSubprogram();
  llvm::SmallString<256> path{source != nullptr ? source->getFilename()
                                                : llvm::StringRef{function.getParent()->getSourceFileName()}};
  if (source != nullptr && !llvm::sys::path::is_absolute(path))
    path = (source->getDirectory() + "/" + path).str();
  static_cast<void>(llvm::sys::fs::make_absolute(path));
  llvm::sys::path::remove_dots(path, true);
  std::vector<std::string> names;
  for (llvm::StringRef rest = path; !rest.empty(); rest = rest.split('/').second) names.push_back(rest.str());
  return names;
}

/// Its symbol, and for C++ its qualified name with and without the parameters.
std::vector<std::string> function_names(const llvm::Function& function) {
  const std::string symbol = function.getName().str();
  std::vector<std::string> names{symbol, llvm::demangle(symbol)};
  llvm::ItaniumPartialDemangler parts;
  if (parts.partialDemangle(symbol.c_str())) return names;
  if (char* name = parts.getFunctionName(nullptr, nullptr)) {
    names.emplace_back(name);
    std::free(name);
  }
  return names;
}

bool is_left_out(const llvm::Function& function, const std::vector<Rule>& rules) {
  const std::vector<std::string> files = file_names(function);
  const std::vector<std::string> functions = function_names(function);
  bool has_allow_list = false;
  bool allowed = false;
  for (const Rule& rule : rules) {
    const bool matches = llvm::any_of(rule.names_file ? files : functions, [&](const std::string& name) {
      return name == rule.pattern || ::fnmatch(rule.pattern.c_str(), name.c_str(), 0) == 0;
    });
    if (matches && !rule.allows) return true;
    has_allow_list |= rule.allows;
    allowed |= matches;
  }
  return has_allow_list && !allowed;
}

/// Functions that are meant to be inlined, such as the standard library's, count as part of their callers.
void keep_apart(llvm::Function& caller) {
  for (llvm::Instruction& instruction : llvm::instructions(caller)) {
    auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
    if (callee == nullptr || callee->isDeclarationForLinker() || callee->hasLinkOnceLinkage() ||
        callee->hasFnAttribute(Attribute::InlineHint) || callee->hasFnAttribute(Attribute::AlwaysInline)) {
      continue;
    }
    if (callee->hasFnAttribute(Attribute::NoSanitizeCoverage) !=
        caller.hasFnAttribute(Attribute::NoSanitizeCoverage)) {
      call->setIsNoInline();
    }
  }
}

}  // namespace

void select_functions(llvm::Module& module) {
  const std::vector<Rule> rules = read_rules();
  for (llvm::Function& function : module) {
    if (!rules.empty() && !function.isDeclaration() && is_left_out(function, rules)) {
      function.addFnAttr(Attribute::NoSanitizeCoverage);
    }
  }
  for (llvm::Function& function : module) keep_apart(function);
}

}  // namespace beagle::pass
