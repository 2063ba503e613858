#include "llvm_mode/checking/elf_image.h"

#include <fcntl.h>

#include <algorithm>
#include <cstring>

#include "base/files.h"

namespace beagle::checking {
namespace {

std::string_view part(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  return offset > bytes.size() || size > bytes.size() - offset ? std::string_view{}
                                                               : bytes.substr(offset, size);
}

template <typename Entry>
std::vector<Entry> entries(std::string_view bytes) {
  std::vector<Entry> result(bytes.size() / sizeof(Entry));
  if (!result.empty()) std::memcpy(result.data(), bytes.data(), result.size() * sizeof(Entry));
  return result;
}

template <typename Entry>
std::string_view bytes_of(const Entry* first, std::size_t count) {
  return {reinterpret_cast<const char*>(first), count * sizeof(Entry)};
}

std::string_view text_at(std::string_view table, std::uint64_t offset) {
  const std::string_view rest = table.substr(std::min<std::uint64_t>(offset, table.size()));
  return rest.substr(0, rest.find('\0'));
}

}  // namespace

ElfImage::ElfImage(std::string_view bytes) : bytes_{bytes} {
  if (bytes.size() < sizeof header_ || !bytes.starts_with(ELFMAG) || bytes[EI_CLASS] != ELFCLASS64) return;
  std::memcpy(&header_, bytes.data(), sizeof header_);
  const auto first = entries<Elf64_Shdr>(part(bytes, header_.e_shoff, sizeof(Elf64_Shdr)));
  if (header_.e_shoff == 0 || first.empty()) return;
  // Numbers too large for the header are in the first section's.
  const auto count = static_cast<std::uint32_t>(header_.e_shnum != 0 ? header_.e_shnum : first[0].sh_size);
  names_index_ = header_.e_shstrndx != SHN_XINDEX ? header_.e_shstrndx : first[0].sh_link;
  sections_ = entries<Elf64_Shdr>(part(bytes, header_.e_shoff, count * sizeof(Elf64_Shdr)));
}

std::string_view ElfImage::contents(std::size_t index) const {
  if (index >= sections_.size() || sections_[index].sh_type == SHT_NOBITS) return {};
  return part(bytes_, sections_[index].sh_offset, sections_[index].sh_size);
}

bool ElfImage::has_code() const {
  return std::ranges::any_of(sections_, [](const Elf64_Shdr& each) {
    return (each.sh_flags & SHF_EXECINSTR) != 0 && each.sh_size > 0;
  });
}

std::string ElfImage::section(std::string_view name) const {
  std::string joined;
  for (std::size_t index = 0; index < sections_.size(); ++index) {
    if (text_at(contents(names_index_), sections_[index].sh_name) == name) joined += contents(index);
  }
  return joined;
}

template <typename Wanted>
Names ElfImage::symbols(unsigned table_type, Wanted wanted) const {
  Names names;
  for (std::size_t index = 0; index < sections_.size(); ++index) {
    if (sections_[index].sh_type != table_type) continue;
    for (const Elf64_Sym& symbol : entries<Elf64_Sym>(contents(index))) {
      if (symbol.st_name != 0 && wanted(ELF64_ST_BIND(symbol.st_info), symbol.st_shndx != SHN_UNDEF))
        names.emplace(text_at(contents(sections_[index].sh_link), symbol.st_name));
    }
  }
  return names;
}

Names ElfImage::definitions(bool with_weak) const {
  return symbols(type() == ET_REL ? SHT_SYMTAB : SHT_DYNSYM, [&](int binding, bool defined) {
    return defined && (with_weak ? binding != STB_LOCAL : binding == STB_GLOBAL);
  });
}

Names ElfImage::imports() const {
  return symbols(type() == ET_REL ? SHT_SYMTAB : SHT_DYNSYM,
                 [](int binding, bool defined) { return !defined && binding == STB_GLOBAL; });
}

Names ElfImage::all_symbols() const {
  return symbols(SHT_SYMTAB, [](int, bool defined) { return defined; });
}

std::vector<std::string> ElfImage::dynamic_texts(int tag) const {
  std::vector<std::string> texts;
  for (std::size_t index = 0; index < sections_.size(); ++index) {
    if (sections_[index].sh_type != SHT_DYNAMIC) continue;
    for (const Elf64_Dyn& entry : entries<Elf64_Dyn>(contents(index))) {
      if (entry.d_tag == tag)
        texts.emplace_back(text_at(contents(sections_[index].sh_link), entry.d_un.d_val));
    }
  }
  return texts;
}

std::string ElfImage::without_constructors() const {
  const auto lists_functions = [&](std::size_t index) {
    return index < sections_.size() &&
           (sections_[index].sh_type == SHT_INIT_ARRAY || sections_[index].sh_type == SHT_FINI_ARRAY);
  };
  std::string copy{bytes_};
  for (std::size_t index = 0; index < sections_.size(); ++index) {
    Elf64_Shdr emptied = sections_[index];
    if (!lists_functions(emptied.sh_type == SHT_RELA ? emptied.sh_info : index)) continue;
    emptied.sh_size = 0;
    copy.replace(header_.e_shoff + index * sizeof emptied, sizeof emptied, bytes_of(&emptied, 1));
  }
  return copy;
}

void ElfImage::add_section(const std::filesystem::path& path, std::string_view name,
                           std::string_view contents) const {
  if (names_index_ >= sections_.size() || sections_.size() + 1 >= SHN_LORESERVE) return;
  // The new section, its name and a new table go at the end. The file is whole before and after the last
  // write.
  std::vector<Elf64_Shdr> sections = sections_;
  Elf64_Shdr added{};
  added.sh_name = static_cast<Elf64_Word>(this->contents(names_index_).size());
  added.sh_type = SHT_PROGBITS;
  added.sh_offset = bytes_.size();
  added.sh_size = contents.size();
  added.sh_addralign = 1;
  sections.push_back(added);

  std::string tail{contents};
  tail.append(this->contents(names_index_)).append(name).push_back('\0');
  sections[names_index_].sh_offset = bytes_.size() + contents.size();
  sections[names_index_].sh_size = tail.size() - contents.size();
  tail.append(-(bytes_.size() + tail.size()) % alignof(Elf64_Shdr), '\0');

  Elf64_Ehdr header = header_;
  header.e_shoff = bytes_.size() + tail.size();
  header.e_shnum = static_cast<Elf64_Half>(sections.size());
  tail += bytes_of(sections.data(), sections.size());
  write_all(open_file(path, O_WRONLY | O_APPEND).get(), as_bytes(tail), path);
  write_all(open_file(path, O_WRONLY).get(), as_bytes(bytes_of(&header, 1)), path);
}

}  // namespace beagle::checking
