#include "llvm_mode/checking/link_inputs.h"

#include <algorithm>

#include "base/text.h"
#include "llvm_mode/checking/record_format.h"

namespace beagle::checking {
namespace {

namespace fs = std::filesystem;

/// `symbols` are the binary's. Without them, any member of an archive may be in it.
bool is_foreign_code(const Piece& piece, const SymbolNames& symbols) {
  const ElfFile image = ElfFile::in(piece.member.bytes);
  if (!piece.units.empty() || !image.has_code()) return false;
  return piece.forced || symbols.empty() ||
         std::ranges::any_of(image.definitions(false),
                             [&](const auto& name) { return symbols.contains(name); });
}

void read_input(LinkStep& step, const fs::path& path, const MappedFile& file, bool whole) {
  const ElfFile image = ElfFile::in(file.bytes());
  const Piece alone{.member = {path.filename(), file, file.bytes()}, .forced = true};
  if (is_archive(file.bytes())) {
    step.kept = !whole;
    for (Member& member : members_of(path)) {
      member.name = path.filename().string() + '(' + member.name + ')';
      step.pieces.push_back({.member = member, .forced = whole});
    }
  } else if (image.type() == ET_REL || alone.is_bitcode()) {
    step.kept = false;
    step.pieces.push_back(alone);
  } else if (image.type() == ET_DYN) {
    step.kept = image.section(kUnitsSection).empty();
  }
  for (Piece& piece : step.pieces)
    piece.units = records_in(ElfFile::in(piece.member.bytes).section(kUnitsSection));
}

}  // namespace

LinkInputs::LinkInputs(const Binary& binary, const Record& link, const fs::path& support) {
  const SymbolNames symbols = binary.image.all_symbols();
  std::vector<bool> whole{false};
  for (const LinkWord& word : link_words(link.arguments)) {
    LinkStep& step = steps.emplace_back(LinkStep{.word = word});
    if (word.text == "--push-state") whole.push_back(whole.back());
    if (word.text == "--pop-state" && whole.size() > 1) whole.pop_back();
    if (matches(word.text, "--whole-archive --no-whole-archive"))
      whole.back() = word.text == "--whole-archive";
    // Without its list, a library only exports more.
    if (matches(word.text, "--version-script=* --dynamic-list=*"))
      step.kept = !MappedFile{fs::path{link.folder} / word.text.substr(word.text.find('=') + 1)}.is_missing();
    if (word.kind != LinkWord::Kind::kInput) continue;

    const fs::path path = fs::path{link.folder} / word.text;
    const MappedFile file{path};
    if (std::error_code error; fs::is_regular_file(support / path.filename(), error)) {
      step.word.text = support / path.filename();
    } else if (file.is_missing()) {
      step.kept = false;
      missing.push_back(quote(word.text));
    } else {
      read_input(step, path, file, whole.back());
      if (step.kept && ElfFile::in(file.bytes()).type() == ET_DYN) step.word.text = path;
      if (matches(path.extension().string(), ".s .S .sx")) foreign.push_back(quote(word.text));
    }
    for (const Piece& piece : step.pieces) {
      if (is_foreign_code(piece, symbols)) foreign.push_back(quote(piece.member.name));
    }
  }
}

}  // namespace beagle::checking
