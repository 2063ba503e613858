#include "engine/execution/guest_file.h"

#include <elf.h>

#include <cstddef>
#include <string_view>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace beagle {
namespace {

/// QEMU's names for a machine: 32 and 64 bits, each little- and big-endian.
struct Machine {
  std::uint16_t number;
  std::string_view names[4];
};

constexpr Machine kMachines[] = {
    {EM_386, {"i386"}},
    {EM_X86_64, {"", "", "x86_64"}},
    {EM_ARM, {"arm", "armeb"}},
    {EM_AARCH64, {"", "", "aarch64", "aarch64_be"}},
    {EM_MIPS, {"mipsel", "mips", "mips64el", "mips64"}},
    {EM_PPC, {"", "ppc"}},
    {EM_PPC64, {"", "", "ppc64le", "ppc64"}},
    {EM_RISCV, {"riscv32", "", "riscv64"}},
    {EM_S390, {"", "", "", "s390x"}},
    {EM_SPARC, {"", "sparc"}},
    {EM_SPARC32PLUS, {"", "sparc32plus"}},
    {EM_SPARCV9, {"", "", "", "sparc64"}},
    {EM_68K, {"", "m68k"}},
    {EM_SH, {"sh4", "sh4eb"}},
    {EM_PARISC, {"", "hppa"}},
    {EM_ALPHA, {"", "", "alpha"}},
    {EM_XTENSA, {"xtensa", "xtensaeb"}},
    {EM_MICROBLAZE, {"microblazeel", "microblaze"}},
    {258, {"", "", "loongarch64"}},  // Too new for some elf.h.
};

/// An ELF file of either byte order. What lies past its end reads as zero.
class Image {
 public:
  explicit Image(const std::filesystem::path& path) : bytes_{read_file(path)} {}

  [[nodiscard]] bool is_elf() const { return as_text(bytes_).starts_with(ELFMAG); }
  [[nodiscard]] bool is_wide() const { return byte(EI_CLASS) == ELFCLASS64; }
  [[nodiscard]] bool is_big_endian() const { return byte(EI_DATA) == ELFDATA2MSB; }

  template <typename Number>
  [[nodiscard]] Number number(std::uint64_t offset) const {
    std::uint64_t value = 0;
    for (std::size_t at = 0; at < sizeof(Number); ++at) {
      value = value << 8 | byte(offset + (is_big_endian() ? at : sizeof(Number) - 1 - at));
    }
    return static_cast<Number>(value);
  }

  template <typename Header, typename Segment>
  [[nodiscard]] std::string loader() const {
    using Offset = decltype(Header::e_phoff);
    std::uint64_t segment = number<Offset>(offsetof(Header, e_phoff));
    std::string path;
    for (auto left = number<std::uint16_t>(offsetof(Header, e_phnum)); left > 0 && path.empty(); --left) {
      if (number<std::uint32_t>(segment) == PT_INTERP) {
        for (std::uint64_t at = number<Offset>(segment + offsetof(Segment, p_offset)); byte(at) != 0; ++at) {
          path += static_cast<char>(byte(at));
        }
      }
      segment += sizeof(Segment);
    }
    return path;
  }

 private:
  [[nodiscard]] std::uint8_t byte(std::uint64_t offset) const {
    return offset < bytes_.size() ? bytes_[offset] : 0;
  }

  Bytes bytes_;
};

std::string_view architecture_of(const Image& image, std::uint16_t machine) {
  if (machine == EM_MIPS && !image.is_wide() &&
      (image.number<std::uint32_t>(offsetof(Elf32_Ehdr, e_flags)) & EF_MIPS_ABI2) != 0) {
    return image.is_big_endian() ? "mipsn32" : "mipsn32el";
  }
  for (const Machine& known : kMachines) {
    if (known.number == machine)
      return known.names[(image.is_wide() ? 2 : 0) + (image.is_big_endian() ? 1 : 0)];
  }
  return {};
}

}  // namespace

GuestFile GuestFile::read(const std::filesystem::path& program) {
  const Image image{program};
  const std::string problem = "Cannot run " + quote(program.native()) + " under QEMU.";
  if (!image.is_elf()) {
    throw UserError{{.problem = problem,
                     .cause = "It is not an ELF file.",
                     .remedy = "If it is a script, name the program that it starts."}};
  }
  const auto machine = image.number<std::uint16_t>(offsetof(Elf32_Ehdr, e_machine));
  const std::string_view architecture = architecture_of(image, machine);
  if (architecture.empty()) {
    throw UserError{{.problem = problem,
                     .cause = format("Beagle knows no qemu-user for ELF machine %u with %d bits.",
                                     unsigned{machine}, image.is_wide() ? 64 : 32),
                     .remedy = "Check with 'file' that it is a whole Linux program."}};
  }
  return {std::string{architecture},
          image.is_wide() ? image.loader<Elf64_Ehdr, Elf64_Phdr>() : image.loader<Elf32_Ehdr, Elf32_Phdr>()};
}

}  // namespace beagle
