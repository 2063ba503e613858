#include "llvm_mode/checking/program.h"

#include <unistd.h>

#include <cstring>
#include <set>

#include "llvm_mode/checking/flags.h"
#include "llvm_mode/checking/record_format.h"
#include "llvm_mode/wrapper/settings.h"

namespace beagle::checking {
namespace {

namespace fs = std::filesystem;

using Folders = std::vector<fs::path>;

constexpr const char* kLocalFolders = "/usr/local/lib/x86_64-linux-gnu:/usr/local/lib:/usr/local/lib64";
constexpr const char* kSystemFolders =
    "/lib/x86_64-linux-gnu:/usr/lib/x86_64-linux-gnu:/lib64:/usr/lib64:/lib:/usr/lib";

void add_folders(Folders& folders, std::string_view list, const fs::path& origin) {
  for (std::string folder : split(list, ':')) {
    for (const std::string_view variable : {"$ORIGIN", "${ORIGIN}"}) {
      if (folder.starts_with(variable)) folder.replace(0, variable.size(), origin.string());
    }
    folders.push_back(fs::absolute(folder));
  }
}

/// Where the linker found libraries. Libtool's programs run only with these in LD_LIBRARY_PATH.
void add_link_folders(Folders& folders, const Record& link) {
  for (const LinkWord& word : link_words(link.arguments)) {
    const fs::path path = fs::path{link.folder} / word.text;
    if (word.kind == LinkWord::Kind::kFolder) folders.push_back(path);
    if (word.kind == LinkWord::Kind::kInput && word.text.find(".so") != std::string::npos)
      folders.push_back(path.parent_path());
  }
}

class Loader {
 public:
  explicit Loader(Program& program) : program_{program} {}

  /// `inherited` is the DT_RPATH of the files that led here.
  void load(Binary binary, Folders inherited) {
    std::error_code error;
    const fs::path origin = fs::weakly_canonical(binary.path, error).parent_path();
    const std::vector<std::string> run_paths = binary.image.dynamic_texts(DT_RUNPATH);
    for (const std::string& list : binary.image.dynamic_texts(DT_RPATH)) add_folders(inherited, list, origin);
    Folders folders = run_paths.empty() ? inherited : Folders{};
    if (const char* const list = wrapper::variable("LD_LIBRARY_PATH")) add_folders(folders, list, origin);
    for (const std::string& list : run_paths) add_folders(folders, list, origin);
    add_folders(folders, kLocalFolders, origin);
    // The system may well have the library too, but the user has built this one.
    for (const Record& link : binary.links) add_link_folders(folders, link);
    add_folders(folders, kSystemFolders, origin);

    for (const std::string& name : binary.image.dynamic_texts(DT_NEEDED)) {
      const fs::path path = find(name, folders, binary);
      if (path.empty()) continue;
      binary.needed.push_back(path);
      if (!seen_.insert(path.filename()).second) continue;
      Binary library{path};
      if (!library.units.empty()) {
        load(std::move(library), inherited);
      } else {
        program_.others.push_back(std::move(library));
      }
    }
    program_.own.push_back(std::move(binary));
  }

 private:
  static fs::path find(const std::string& name, Folders folders, const Binary& user) {
    // A library without a soname is known by the path that the linker was given.
    if (name.find('/') != std::string::npos) {
      folders = {fs::current_path()};
      for (const Record& link : user.links) folders.emplace_back(link.folder);
    }
    for (const fs::path& folder : folders) {
      if (ElfFile{folder / name}.type() == ET_DYN) return folder / name;
    }
    return {};
  }

  Program& program_;
  std::set<std::string> seen_;
};

}  // namespace

Binary::Binary(const fs::path& where)
    : name{where.filename()},
      path{fs::absolute(where)},
      file{where},
      image{ElfFile::in(file.bytes())},
      units{records_in(image.section(kUnitsSection))},
      links{records_in(image.section(kLinkSection))} {}

Record Binary::link() const {
  if (!links.empty()) return links.front();
  Record guess;
  guess.folder = path.parent_path();
  guess.arguments = {"-shared"};
  guess.arguments.insert(guess.arguments.end(), needed.begin(), needed.end());
  return guess;
}

bool Binary::holds(std::string_view text) const {
  const std::string wanted = std::string{text} + '\0';
  return !file.bytes().empty() &&
         ::memmem(file.bytes().data(), file.bytes().size(), wanted.data(), wanted.size()) != nullptr;
}

bool comes_with_compiler(const fs::path& library) {
  return matches(library.filename().string(),
                 "libc.so* libm.so* libdl.so* librt.so* libpthread.so* ld-linux* libgcc_s.so* libstdc++.so* "
                 "libc++* libclang_rt.*");
}

Program::Program(const fs::path& path) { Loader{*this}.load(Binary{path}, {}); }

}  // namespace beagle::checking
