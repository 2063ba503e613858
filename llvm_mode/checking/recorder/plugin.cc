// Writes each unit's record into the unit: clang -fpass-plugin=beagle-recorder.so. Only from inside the
// compiler does a record reach bitcode, assembly, and the objects of a command that also links.

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#if __has_include(<llvm/Plugins/PassPlugin.h>)
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <optional>
#include <set>

#include "llvm_mode/checking/record_format.h"
#include "llvm_mode/checking/recorder/precompiled_header.h"

namespace beagle::checking {
namespace {

/// Leaves a pipe alone: clang has emptied it, and opening it again could wait for ever.
std::optional<std::string> read_text(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  const auto file = llvm::MemoryBuffer::getFile(path);
  if (!file) return std::nullopt;
  return (*file)->getBuffer().str();
}

/// The system's headers are many, and a change in them is no change in the program.
bool belongs_to_system(const std::string& path) {
  llvm::SmallString<256> plain{path};
  llvm::sys::path::remove_dots(plain, true);
  const auto is_below = [&](llvm::StringRef folder) {
    return plain.str().take_front(folder.size()) == folder;
  };
  return is_below("/usr/include/") || is_below("/usr/lib/") || is_below("/include/");
}

/// Empties the list, which the command's next source adds to.
std::vector<std::string> take_headers(const std::string& list) {
  const std::string text = read_text(list).value_or("");
  std::vector<std::string> headers{""};
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\n') {
      headers.emplace_back();
    } else {
      headers.back() += text[text[at] == '\\' ? ++at : at];
    }
  }
  headers.pop_back();
  [[maybe_unused]] const int failed = ::truncate(list.c_str(), 0);  // That only makes the next record longer.
  return headers;
}

bool has_writing_assembly(const llvm::Module& module) {
  if (module.getModuleInlineAsm().find("ret") != std::string::npos) return true;
  for (const llvm::Function& function : module) {
    for (const llvm::BasicBlock& block : function) {
      for (const llvm::Instruction& instruction : block) {
        const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
        const auto* code =
            call != nullptr ? llvm::dyn_cast<llvm::InlineAsm>(call->getCalledOperand()) : nullptr;
        if (code == nullptr || code->getAsmString().empty()) continue;
        const llvm::StringRef constraints = code->getConstraintString();
        if (constraints.contains("=*") || (constraints.contains("~{memory}") && !call->arg_empty()))
          return true;
      }
    }
  }
  return false;
}

bool has_undefined_checks(const llvm::Module& module) {
  return llvm::any_of(module, [](const llvm::Function& function) {
    return function.isDeclaration() && function.getName().contains("ubsan");
  });
}

class UnitRecord {
 public:
  /// Nothing for a unit that is none of the command's sources.
  std::optional<std::string> make(const llvm::Module& module, std::string_view orders) {
    add_field(text_, Tag::kStart);
    std::vector<std::pair<std::string_view, std::string_view>> sources;
    std::string_view language;
    std::vector<std::string> arguments;
    for (const Field& field : fields_of(orders)) {
      if (field.tag == Tag::kHiddenFolder) {
        hidden_.emplace_back(field.text);
      } else if (field.tag == Tag::kHeaderList) {
        headers_ = take_headers(std::string{field.text});
      } else if (field.tag == Tag::kLanguage) {
        language = field.text;
      } else if (field.tag == Tag::kSource) {
        sources.emplace_back(field.text, language);
      } else if (field.tag == Tag::kArgument) {
        arguments.emplace_back(field.text);
      } else {
        add(field.tag, field.text);
      }
    }
    const auto source = llvm::find_if(sources, [&](const auto& each) {
      return sources.size() == 1 || each.first == module.getSourceFileName();
    });
    if (source == sources.end()) return std::nullopt;
    add_arguments(arguments);
    add(Tag::kLanguage, source->second);
    add(Tag::kSource, source->first);
    add_files(std::string{source->first});
    if (has_writing_assembly(module)) add(Tag::kAssembly, "");
    if (has_undefined_checks(module)) add(Tag::kUndefinedChecks, "");
    return text_;
  }

 private:
  void add(Tag tag, std::string_view text) {
    add_field(text_, tag, without_folders(std::string{text}, hidden_));
  }

  /// A precompiled header is of no use under other flags, so its source takes its place.
  void add_arguments(std::vector<std::string> arguments) {
    std::string precompiled;
    for (std::size_t at = 0; at < arguments.size(); ++at) {
      if (arguments[at] == "-include-pch" && at + 1 < arguments.size()) {
        const HeaderOrigin origin = origin_of(arguments[++at]);
        headers_.insert(headers_.end(), origin.inputs.begin(), origin.inputs.end());
        precompiled = origin.header;
        add(Tag::kArgument, "-include");
        add(Tag::kArgument, precompiled);
      } else if (arguments[at] == "-include" && at + 1 < arguments.size() &&
                 arguments[at + 1] == precompiled) {
        ++at;
      } else {
        add(Tag::kArgument, arguments[at]);
      }
    }
  }

  void add_files(const std::string& source) {
    const std::optional<std::string> text = source == "-" ? std::nullopt : read_text(source);
    add(Tag::kFile, (text ? hash_contents(*text) : std::string(kHashDigits, '0')) + source);
    for (const std::string& header : std::set(headers_.begin(), headers_.end())) {
      if (belongs_to_system(header)) continue;
      if (const auto contents = read_text(header)) add(Tag::kFile, hash_contents(*contents) + header);
    }
  }

  std::string text_;
  std::vector<std::string> hidden_;
  std::vector<std::string> headers_;
};

/// "R" keeps the section through --gc-sections even if none of the unit's code is kept.
std::string as_assembly(const std::string& record) {
  std::string text = std::string{".pushsection "} + kUnitsSection + ",\"R\",@progbits\n.ascii \"";
  for (const char letter : record) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte >= ' ' && byte <= '~' && letter != '"' && letter != '\\') {
      text += letter;
    } else {
      text += '\\';
      for (const int shift : {6, 3, 0}) text += static_cast<char>('0' + (byte >> shift & 7));
    }
  }
  return text + "\"\n.popsection";
}

struct RecordUnit : llvm::PassInfoMixin<RecordUnit> {
  static llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& /*analyses*/) {
    const char* const orders = std::getenv(kOrdersVariable);
    // Bitcode that afl-cc made has its record.
    if (orders != nullptr && module.getModuleInlineAsm().find(kUnitsSection) == std::string::npos) {
      if (const auto record = UnitRecord{}.make(module, read_text(orders).value_or("")))
        module.appendModuleInlineAsm(as_assembly(*record));
    }
    return llvm::PreservedAnalyses::all();
  }
  static bool isRequired() { return true; }
};

void register_pass(llvm::PassBuilder& builder) {
  builder.registerPipelineStartEPCallback(
      [](llvm::ModulePassManager& passes, auto...) { passes.addPass(RecordUnit{}); });
}

}  // namespace
}  // namespace beagle::checking

extern "C" [[gnu::visibility("default")]] llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "beagle-recorder", LLVM_VERSION_STRING, beagle::checking::register_pass};
}
