#include "engine/execution/qemu/guest_file.h"

#include <algorithm>
#include <string_view>

#include "base/elf_file.h"
#include "base/error.h"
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

std::string_view architecture_of(const ElfFile::Platform& platform) {
  if (platform.machine == EM_MIPS && !platform.wide && (platform.flags & EF_MIPS_ABI2) != 0)
    return platform.big_endian ? "mipsn32" : "mipsn32el";
  const auto* const known = std::ranges::find(kMachines, platform.machine, &Machine::number);
  return known == std::end(kMachines) ? ""
                                      : known->names[(platform.wide ? 2 : 0) + (platform.big_endian ? 1 : 0)];
}

}  // namespace

GuestFile GuestFile::read(const std::filesystem::path& program) {
  const std::optional<ElfFile::Platform> platform = ElfFile{program}.platform();
  const std::string problem = "Cannot run " + quote(program.native()) + " under QEMU.";
  if (!platform) {
    throw UserError{{.problem = problem,
                     .cause = "It is not an ELF file.",
                     .remedy = "If it is a script, name the program that it starts."}};
  }
  const std::string_view architecture = architecture_of(*platform);
  if (architecture.empty()) {
    throw UserError{{.problem = problem,
                     .cause = format("Beagle knows no qemu-user for ELF machine %u with %d bits.",
                                     unsigned{platform->machine}, platform->wide ? 64 : 32),
                     .remedy = "Check with 'file' that it is a whole Linux program."}};
  }
  return {std::string{architecture}, platform->loader};
}

}  // namespace beagle
