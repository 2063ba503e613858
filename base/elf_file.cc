#include "base/elf_file.h"

#include <cxxabi.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>

namespace beagle {
namespace {

template <typename Record>
std::vector<Record> records(const Bytes& bytes) {
  std::vector<Record> result(bytes.size() / sizeof(Record));
  if (!result.empty()) std::memcpy(result.data(), bytes.data(), result.size() * sizeof(Record));
  return result;
}

std::string_view name_at(const Bytes& table, std::size_t offset) {
  const std::string_view rest = as_text(table).substr(std::min(offset, table.size()));
  return rest.substr(0, rest.find('\0'));
}

}  // namespace

ElfFile::ElfFile(const std::filesystem::path& path)
    : file_{::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)} {
  struct stat status {};
  if (!file_ || ::fstat(file_.get(), &status) != 0 || !S_ISREG(status.st_mode)) return;
  size_ = static_cast<std::uint64_t>(status.st_size);
  for (const Elf64_Ehdr& header : records<Elf64_Ehdr>(read(0, sizeof(Elf64_Ehdr)))) {
    if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64) return;
    sections_ = records<Elf64_Shdr>(read(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)));
    names_ = contents(header.e_shstrndx);
  }
}

std::optional<ElfFile::Platform> ElfFile::platform() const {
  const Bytes identity = read(0, EI_NIDENT);
  if (!as_text(identity).starts_with(ELFMAG)) return std::nullopt;
  const bool big_endian = identity[EI_DATA] == ELFDATA2MSB;
  const auto native = [&](auto number) {
    if (big_endian) std::ranges::reverse(std::as_writable_bytes(std::span{&number, 1}));
    return number;
  };
  const auto read_as = [&]<typename Header, typename Segment>(Header header, Segment) {
    for (const Header& whole : records<Header>(read(0, sizeof header))) header = whole;
    Platform platform{native(header.e_machine), native(header.e_flags), identity[EI_CLASS] == ELFCLASS64,
                      big_endian};
    for (const Segment& segment :
         records<Segment>(read(native(header.e_phoff), native(header.e_phnum) * sizeof(Segment)))) {
      if (native(segment.p_type) == PT_INTERP)
        platform.loader = name_at(read(native(segment.p_offset), native(segment.p_filesz)), 0);
    }
    return platform;
  };
  return identity[EI_CLASS] == ELFCLASS64 ? read_as(Elf64_Ehdr{}, Elf64_Phdr{})
                                          : read_as(Elf32_Ehdr{}, Elf32_Phdr{});
}

Bytes ElfFile::read(std::uint64_t offset, std::uint64_t size) const {
  if (offset > size_ || size > size_ - offset) return {};
  Bytes bytes(size);
  const ssize_t got = ::pread(file_.get(), bytes.data(), size, static_cast<off_t>(offset));
  if (got != static_cast<ssize_t>(size)) bytes.clear();
  return bytes;
}

Bytes ElfFile::contents(std::size_t index) const {
  if (index >= sections_.size() || sections_[index].sh_type == SHT_NOBITS) return {};
  return read(sections_[index].sh_offset, sections_[index].sh_size);
}

bool ElfFile::has_section(std::string_view name) const {
  return std::ranges::any_of(
      sections_, [&](const Elf64_Shdr& header) { return name_at(names_, header.sh_name) == name; });
}

Bytes ElfFile::section(std::string_view name) const {
  Bytes joined;
  for (std::size_t i = 0; i < sections_.size(); ++i) {
    if (name_at(names_, sections_[i].sh_name) != name) continue;
    const Bytes part = contents(i);
    joined.insert(joined.end(), part.begin(), part.end());
  }
  return joined;
}

void ElfFile::each_symbol(const std::function<void(const Elf64_Sym&, std::string_view)>& visit) const {
  for (std::size_t i = 0; i < sections_.size(); ++i) {
    if (sections_[i].sh_type != SHT_SYMTAB && sections_[i].sh_type != SHT_DYNSYM) continue;
    const Bytes names = contents(sections_[i].sh_link);
    for (const Elf64_Sym& symbol : records<Elf64_Sym>(contents(i)))
      visit(symbol, name_at(names, symbol.st_name));
  }
}

std::vector<ElfFile::Symbol> ElfFile::functions() const {
  std::vector<Symbol> result;
  each_symbol([&](const Elf64_Sym& symbol, std::string_view name) {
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
  each_symbol([&](const Elf64_Sym& symbol, std::string_view name) {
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
    const Bytes code = contents(i);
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

std::string demangled(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, decltype(&std::free)> name{
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free};
  return name ? name.get() : symbol;
}

}  // namespace beagle
