#include "llvm_mode/checking/relink.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "llvm_mode/checking/clang.h"
#include "llvm_mode/checking/record_format.h"
#include "llvm_mode/checking/sentences.h"
#include "llvm_mode/wrapper/command_line.h"

namespace beagle::checking {
namespace {

namespace fs = std::filesystem;

void add(Arguments& to, const Arguments& more) { to.insert(to.end(), more.begin(), more.end()); }

SymbolNames ids_of(const std::vector<Unit>& units, bool only_unchecked) {
  SymbolNames ids;
  for (const Unit& unit : units) {
    if (!only_unchecked || unit.object.empty()) ids.insert(unit.record.id);
  }
  return ids;
}

bool has_any(const Piece& piece, const SymbolNames& ids) {
  return std::ranges::any_of(piece.units, [&](const Record& unit) { return ids.contains(unit.id); });
}

/// An unchecked unit comes as its original object. If `ld -r` made that, it brings its neighbours along.
void settle_unchecked(Part& part) {
  const SymbolNames unchecked = ids_of(part.units, true);
  SymbolNames available;
  for (const LinkStep& step : part.inputs.steps) {
    for (const Piece& piece : step.pieces) {
      if (!has_any(piece, unchecked)) continue;
      for (const Record& unit : piece.units) available.insert(unit.id);
    }
  }
  for (Unit& unit : part.units) {
    if (unit.object.empty() && !available.contains(unit.record.id)) {
      throw UserError{
          {.problem = "Cannot compile " + quote(unit.record.source) + " again: " + unit.problem + ".",
           .cause = "Its object is gone or has changed too.",
           .remedy = "Build the program again, and keep its sources."}};
    }
    if (unit.object.empty() || !available.contains(unit.record.id)) continue;
    unit.object.clear();
    unit.problem = quote(unit.record.source) + " is in one object with an unchecked source";
  }
}

/// Whether `ld -r` has joined its units with something else, which the new objects lack.
bool has_more_than_units(const Piece& piece, const SymbolNames& rebuilt) {
  return std::ranges::any_of(
      ElfFile::in(piece.member.bytes).definitions(false),
      [&](const std::string& name) { return !name.starts_with("__") && !rebuilt.contains(name); });
}

/// A library links whatever it lacks, which matters where some of its inputs are unknown.
void check_nothing_lost(const Part& part, const ElfFile& linked) {
  if (!part.binary.links.empty() && part.inputs.missing.empty()) return;
  const SymbolNames kept = linked.definitions(true);
  SymbolNames lost = part.binary.image.definitions(false);
  const SymbolNames internal = part.binary.image.all_symbols();
  for (const std::string& name : linked.imports()) {
    if (internal.contains(name)) lost.insert(name);
  }
  // The linker and the start-up files define some that begin with '_'.
  std::erase_if(lost, [&](const std::string& name) {
    return kept.contains(name) || (name.starts_with('_') && !name.starts_with("_Z"));
  });
  if (lost.empty()) return;
  throw UserError{{.problem = "Cannot find the object that defines " + quote(*lost.begin()) + ".",
                   .cause = "It is gone, or afl-cc did not link the library.",
                   .remedy = "Build the library again with afl-cc, and keep its objects."}};
}

/// A sanitizer needs the dynamic loader, and its functions must stay visible to the libraries.
void adapt(Arguments& arguments, LinkWord word, bool is_program) {
  if (word.text == "-static") word.text = "-no-pie";
  if (word.text == "-static-pie") word.text = "-pie";
  if (!is_program || !word.text.starts_with("--version-script=")) append(arguments, word);
}

}  // namespace

std::vector<fs::path> hook_objects(const Recipe& recipe, const fs::path& support) {
  std::vector<fs::path> objects{support / "beagle-checks.o"};
  if (recipe.has("memory")) objects.push_back(support / "beagle-checks-memory.o");
  return objects;
}

SymbolNames hooked_functions(const Recipe& recipe, const fs::path& support) {
  constexpr std::string_view kPrefix = "__wrap_";
  SymbolNames names;
  for (const fs::path& object : hook_objects(recipe, support)) {
    const Bytes bytes = read_file(object);
    for (const std::string& name : ElfFile::in(as_text(bytes)).definitions(false)) {
      if (name.starts_with(kPrefix)) names.insert(name.substr(kPrefix.size()));
    }
  }
  return names;
}

Relinker::Relinker(const Program& program, const Recipe& recipe, fs::path support, fs::path folder,
                   fs::path scratch)
    : program_{program},
      recipe_{recipe},
      support_{std::move(support)},
      folder_{std::move(folder)},
      scratch_{std::move(scratch)} {}

std::string Relinker::set_down(std::string_view bytes) {
  const fs::path path = scratch_ / (std::to_string(++scratch_files_) + ".o");
  write_all(open_file(path, O_WRONLY | O_CREAT | O_EXCL).get(), as_bytes(bytes), path);
  return path;
}

/// Bitcode shows its records only once it is compiled. That can be spared where it is plainly afl-cc's, and
/// every unit has a new object.
void Relinker::read_bitcode(Part& part) {
  const bool all_checked = ids_of(part.units, true).empty();
  for (LinkStep& step : part.inputs.steps) {
    for (Piece& piece : step.pieces) {
      if (!piece.is_bitcode()) continue;
      if (all_checked && piece.member.bytes.find("__beagle_register_module") != std::string_view::npos)
        continue;
      const std::string bitcode = set_down(piece.member.bytes);
      const fs::path object = bitcode + ".o";
      const ClangCommand command{
          .folder = scratch_, .arguments = {"-c", "-w", "-fPIC", "-xir", bitcode}, .output = object};
      if (const auto error = ClangProcess{command}.error()) {
        throw UserError{{.problem = "Cannot read " + quote(piece.member.name) + ": " + *error + ".",
                         .cause = "It is probably bitcode from another compiler.",
                         .remedy = "Build the program without -flto."}};
      }
      piece.member.file = MappedFile{object};
      piece.member.bytes = piece.member.file.bytes();
      const ElfFile image = ElfFile::in(piece.member.bytes);
      piece.units = records_in(image.section(kUnitsSection));
      if (piece.units.empty() && piece.forced && image.has_code())
        part.inputs.foreign.push_back(quote(piece.member.name));
    }
  }
}

void Relinker::add_recorded_words(Arguments& arguments, Part& part) {
  const SymbolNames all = ids_of(part.units, false);
  const SymbolNames unchecked = ids_of(part.units, true);
  SymbolNames rebuilt;
  for (const Unit& unit : part.units) rebuilt.merge(ElfFile{unit.object}.definitions(true));
  // An archive may be named several times.
  SymbolNames taken;
  for (const LinkStep& step : part.inputs.steps) {
    for (const Piece& piece : step.pieces) {
      if (piece.is_bitcode()) continue;
      if (piece.units.empty()) {
        if (piece.forced) arguments.push_back(set_down(piece.member.bytes));
      } else if (!has_any(piece, all) || !taken.insert(piece.units.front().id).second) {
        continue;
      } else if (has_any(piece, unchecked)) {
        arguments.push_back(set_down(piece.member.bytes));
      } else if (has_more_than_units(piece, rebuilt)) {
        // The new objects come first, and so their definitions win.
        add(arguments, {"-z", "muldefs", set_down(ElfFile::in(piece.member.bytes).without_constructors())});
        part.inputs.foreign.push_back("part of " + quote(piece.member.name));
      }
    }
    if (step.kept) adapt(arguments, step.word, &part.binary == &program_.main());
  }
}

void Relinker::add_libraries(Arguments& arguments, const Binary& binary) const {
  // Unlike the newer kind of search path, this one wins over an LD_LIBRARY_PATH that leads to the originals.
  add(arguments, {"-Wl,-Bdynamic,--no-as-needed,--disable-new-dtags,-rpath,$ORIGIN"});
  std::vector<fs::path> needed = binary.needed;
  // Loaded by the program, they also serve a library whose own search path leads to the originals.
  for (const Binary& library : program_.own) {
    if (&binary == &program_.main() && &library != &binary) needed.push_back(library.path);
  }
  for (const fs::path& library : needed) {
    if (fs::exists(folder_ / library.filename())) {
      arguments.push_back("-l:" + library.filename().string());
    } else if (!comes_with_compiler(library)) {
      // The name that the link knew it by may be gone.
      add(arguments, {"-L" + library.parent_path().string(), "-l:" + library.filename().string()});
    }
  }
  for (const Binary& library : program_.others) {
    if (belongs_to_system(library.path)) continue;
    // The second holds where the program has moved, together with its libraries and PROGRAM.checks.
    const fs::path folder = library.path.parent_path();
    const fs::path nearby = "$ORIGIN/../.." / folder.lexically_relative(program_.main().path.parent_path());
    add(arguments, {"-Xlinker", "-rpath=" + folder.string(), "-Xlinker", "-rpath=" + nearby.string()});
  }
}

std::vector<Record> Relinker::link(Part& part) {
  read_bitcode(part);
  settle_unchecked(part);
  const bool is_program = &part.binary == &program_.main();
  Arguments arguments = recipe_.link_flags();
  arguments.push_back("-L" + folder_.string());
  if (is_program) {
    for (const fs::path& object : hook_objects(recipe_, support_)) arguments.push_back(object);
    arguments.emplace_back("-Wl,--export-dynamic-symbol=__wrap_*");
  } else {
    add(arguments, {"-Xlinker", "-soname=" + part.binary.name});
  }
  for (const std::string& name : hooked_functions(recipe_, support_))
    arguments.push_back("-Wl,--wrap=" + name);
  for (const Unit& unit : part.units) {
    if (!unit.object.empty()) arguments.push_back(unit.object);
  }
  add_recorded_words(arguments, part);
  add_libraries(arguments, part.binary);
  for (const Option& option : options_of(compile_flags(part.link.arguments))) {
    if (matches(option.name, "-D -U -I")) add(arguments, {option.name, *option.value});
  }
  arguments.emplace_back("-w");

  arguments = wrapper::compiler_arguments({.cxx = part.link.cxx}, wrapper::classify(arguments), {}, support_);
  std::ranges::replace(arguments, (support_ / "beagle-rt.o").string(),
                       (support_ / "beagle-checks-rt.o").string());
  // The linker of a killed process may still be writing.
  const fs::path output = scratch_ / format("linked-%d", ::getpid());
  if (const auto error = ClangProcess{{part.link.cxx, part.link.folder, arguments, output}}.error()) {
    const std::vector<std::string>& missing = part.inputs.missing;
    throw UserError{
        {.problem = "Cannot link " + quote(part.binary.name) + " again: " + *error + ".",
         .cause = missing.empty() ? "" : "Some of its inputs are gone: " + some_of(missing) + ".",
         .remedy = missing.empty()
                       ? "Make a build with the sanitizer yourself, and give it to afl-fuzz with -w."
                       : "Build the program again, and keep its objects and libraries."}};
  }
  const MappedFile linked{output};
  const ElfFile image = ElfFile::in(linked.bytes());
  if (!is_program) check_nothing_lost(part, image);
  // The new objects have no records, so any that is found came with an old one.
  std::vector<Record> extra = records_in(image.section(kUnitsSection));
  const SymbolNames known = ids_of(part.units, false);
  std::erase_if(extra, [&](const Record& unit) { return known.contains(unit.id); });
  fs::rename(output, folder_ / part.binary.name);
  return extra;
}

}  // namespace beagle::checking
