#include "base/elf_file.h"

#include <cxxabi.h>
#include <fcntl.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>

#include "base/files.h"

namespace beagle {
namespace {

std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  return offset > bytes.size() || size > bytes.size() - offset ? std::string_view{}
                                                               : bytes.substr(offset, size);
}

template <typename Entry>
std::vector<Entry> records(std::string_view bytes) {
  std::vector<Entry> result(bytes.size() / sizeof(Entry));
  if (!result.empty()) std::memcpy(result.data(), bytes.data(), result.size() * sizeof(Entry));
  return result;
}

template <typename Entry>
std::string_view spelling_of(const Entry* first, std::size_t count) {
  return {reinterpret_cast<const char*>(first), count * sizeof(Entry)};
}

std::string_view text_at(std::string_view table, std::uint64_t offset) {
  const std::string_view rest = table.substr(std::min<std::uint64_t>(offset, table.size()));
  return rest.substr(0, rest.find('\0'));
}

}  // namespace

ElfFile::ElfFile(const std::filesystem::path& path) : file_{path} { read_headers(file_->bytes()); }

ElfFile ElfFile::in(std::string_view bytes) {
  ElfFile file;
  file.read_headers(bytes);
  return file;
}

void ElfFile::read_headers(std::string_view bytes) {
  bytes_ = bytes;
  if (bytes.size() < sizeof header_ || !bytes.starts_with(ELFMAG) || bytes[EI_CLASS] != ELFCLASS64) return;
  std::memcpy(&header_, bytes.data(), sizeof header_);
  const auto first = records<Elf64_Shdr>(slice(bytes, header_.e_shoff, sizeof(Elf64_Shdr)));
  if (header_.e_shoff == 0 || first.empty()) return;
  // Numbers too large for the header are in the first section's.
  const auto count = static_cast<std::uint32_t>(header_.e_shnum != 0 ? header_.e_shnum : first[0].sh_size);
  names_index_ = header_.e_shstrndx != SHN_XINDEX ? header_.e_shstrndx : first[0].sh_link;
  sections_ = records<Elf64_Shdr>(slice(bytes, header_.e_shoff, count * sizeof(Elf64_Shdr)));
}

std::string_view ElfFile::contents(std::size_t index) const {
  if (index >= sections_.size() || sections_[index].sh_type == SHT_NOBITS) return {};
  return slice(bytes_, sections_[index].sh_offset, sections_[index].sh_size);
}

bool ElfFile::has_code() const {
  return std::ranges::any_of(sections_, [](const Elf64_Shdr& each) {
    return (each.sh_flags & SHF_EXECINSTR) != 0 && each.sh_size > 0;
  });
}

std::string ElfFile::section(std::string_view name) const {
  std::string joined;
  for (std::size_t index = 0; index < sections_.size(); ++index) {
    if (name_of(sections_[index]) == name) joined += contents(index);
  }
  return joined;
}

std::optional<ElfFile::Platform> ElfFile::platform() const {
  const std::string_view identity = slice(bytes_, 0, EI_NIDENT);
  if (!identity.starts_with(ELFMAG)) return std::nullopt;
  const bool big_endian = identity[EI_DATA] == ELFDATA2MSB;
  const auto native = [&](auto number) {
    if (big_endian) std::ranges::reverse(std::as_writable_bytes(std::span{&number, 1}));
    return number;
  };
  const auto read_as = [&]<typename Header, typename Segment>(Header header, Segment) {
    for (const Header& whole : records<Header>(slice(bytes_, 0, sizeof header))) header = whole;
    Platform platform{native(header.e_machine), native(header.e_flags), identity[EI_CLASS] == ELFCLASS64,
                      big_endian};
    for (const Segment& segment :
         records<Segment>(slice(bytes_, native(header.e_phoff), native(header.e_phnum) * sizeof(Segment)))) {
      if (native(segment.p_type) == PT_INTERP)
        platform.loader = text_at(slice(bytes_, native(segment.p_offset), native(segment.p_filesz)), 0);
    }
    return platform;
  };
  return identity[EI_CLASS] == ELFCLASS64 ? read_as(Elf64_Ehdr{}, Elf64_Phdr{})
                                          : read_as(Elf32_Ehdr{}, Elf32_Phdr{});
}

std::string_view ElfFile::name_of(const Elf64_Shdr& section) const {
  return text_at(contents(names_index_), section.sh_name);
}

bool ElfFile::has_section(std::string_view name) const {
  return std::ranges::any_of(sections_, [&](const Elf64_Shdr& each) { return name_of(each) == name; });
}

void ElfFile::each_symbol(std::initializer_list<unsigned> tables, const SymbolVisitor& visit) const {
  for (std::size_t index = 0; index < sections_.size(); ++index) {
    if (std::ranges::count(tables, sections_[index].sh_type) == 0) continue;
    const std::string_view names = contents(sections_[index].sh_link);
    for (const Elf64_Sym& symbol : records<Elf64_Sym>(contents(index)))
      visit(symbol, text_at(names, symbol.st_name));
  }
}

SymbolNames ElfFile::symbols(unsigned table, const std::function<bool(int, bool)>& wanted) const {
  SymbolNames names;
  each_symbol({table}, [&](const Elf64_Sym& symbol, std::string_view name) {
    if (symbol.st_name != 0 && wanted(ELF64_ST_BIND(symbol.st_info), symbol.st_shndx != SHN_UNDEF))
      names.emplace(name);
  });
  return names;
}

std::vector<ElfFile::Symbol> ElfFile::functions() const {
  std::vector<Symbol> result;
  each_symbol({SHT_SYMTAB, SHT_DYNSYM}, [&](const Elf64_Sym& symbol, std::string_view name) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) return;
    result.push_back(
        {symbol.st_value, symbol.st_size, std::string{name}, ELF64_ST_BIND(symbol.st_info) == STB_WEAK});
  });
  std::ranges::stable_sort(result, {}, &Symbol::address);
  return result;
}

std::set<std::string> ElfFile::called_functions(const std::function<bool(std::string_view)>& wanted) const {
  std::set<std::string> called;
  std::map<std::uint64_t, std::string> defined;
  each_symbol({SHT_SYMTAB, SHT_DYNSYM}, [&](const Elf64_Sym& symbol, std::string_view name) {
    if (!wanted(name)) return;
    if (symbol.st_shndx == SHN_UNDEF) {
      called.emplace(name);
    } else {
      defined.emplace(symbol.st_value, name);
    }
  });
  // A call or a jump is one byte and a distance of four. Other bytes all but never lead to such an address.
  constexpr std::size_t kLength = 5;
  for (std::size_t i = 0; i < sections_.size() && !defined.empty(); ++i) {
    if ((sections_[i].sh_flags & SHF_EXECINSTR) == 0) continue;
    const ByteView code = as_bytes(contents(i));
    const std::uint8_t* const start = code.data();
    for (std::size_t end = kLength, size = code.size(); end <= size; ++end) {
      if ((start[end - kLength] & 0xfe) != 0xe8) continue;
      std::int32_t distance = 0;
      std::memcpy(&distance, start + end - sizeof distance, sizeof distance);
      const auto callee = defined.find(sections_[i].sh_addr + end + static_cast<std::uint64_t>(distance));
      if (callee != defined.end()) called.insert(callee->second);
    }
  }
  return called;
}

SymbolNames ElfFile::definitions(bool with_weak) const {
  return symbols(type() == ET_REL ? SHT_SYMTAB : SHT_DYNSYM, [&](int binding, bool defined) {
    return defined && (with_weak ? binding != STB_LOCAL : binding == STB_GLOBAL);
  });
}

SymbolNames ElfFile::imports() const {
  return symbols(type() == ET_REL ? SHT_SYMTAB : SHT_DYNSYM,
                 [](int binding, bool defined) { return !defined && binding == STB_GLOBAL; });
}

SymbolNames ElfFile::all_symbols() const {
  return symbols(SHT_SYMTAB, [](int, bool defined) { return defined; });
}

std::vector<std::string> ElfFile::dynamic_texts(int tag) const {
  std::vector<std::string> texts;
  for (std::size_t index = 0; index < sections_.size(); ++index) {
    if (sections_[index].sh_type != SHT_DYNAMIC) continue;
    for (const Elf64_Dyn& entry : records<Elf64_Dyn>(contents(index))) {
      if (entry.d_tag == tag)
        texts.emplace_back(text_at(contents(sections_[index].sh_link), entry.d_un.d_val));
    }
  }
  return texts;
}

std::string ElfFile::without_constructors() const {
  const auto lists_functions = [&](std::size_t index) {
    return index < sections_.size() &&
           (sections_[index].sh_type == SHT_INIT_ARRAY || sections_[index].sh_type == SHT_FINI_ARRAY);
  };
  std::string copy{bytes_};
  for (std::size_t index = 0; index < sections_.size(); ++index) {
    Elf64_Shdr emptied = sections_[index];
    if (!lists_functions(emptied.sh_type == SHT_RELA ? emptied.sh_info : index)) continue;
    emptied.sh_size = 0;
    copy.replace(header_.e_shoff + index * sizeof emptied, sizeof emptied, spelling_of(&emptied, 1));
  }
  return copy;
}

void ElfFile::add_section(const std::filesystem::path& path, std::string_view name,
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
  tail += spelling_of(sections.data(), sections.size());
  write_all(open_file(path, O_WRONLY | O_APPEND).get(), as_bytes(tail), path);
  write_all(open_file(path, O_WRONLY).get(), as_bytes(spelling_of(&header, 1)), path);
}

std::string demangled(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, decltype(&std::free)> name{
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free};
  return name ? name.get() : symbol;
}

}  // namespace beagle
