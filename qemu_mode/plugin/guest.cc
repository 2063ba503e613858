#include "qemu_mode/plugin/guest.h"

#include <elf.h>

#include <cinttypes>
#include <cstdio>
#include <cstring>

#include "base/wire/qemu.h"

namespace beagle::qemu {
namespace {

std::uint64_t guest_base;
Range program;

char paths[wire::kMaxGuestFiles][wire::kMaxPath];
std::uint32_t path_count;

struct Mapping {
  /// Both in the guest's addresses.
  Range range;
  std::uint64_t bias;
  const char* path;
  std::uint32_t file;
};

/// Those in which code has run. When it is full it starts again.
constexpr std::uint32_t kMaxMappings = 1024;
Mapping mappings[kMaxMappings];
std::uint32_t mapping_count;

void name_file(Mapping& mapping, const char* path) {
  std::uint32_t file = 0;
  while (file < path_count && std::strcmp(paths[file], path) != 0) ++file;
  if (file == wire::kMaxGuestFiles) return;
  if (file == path_count) std::snprintf(paths[path_count++], wire::kMaxPath, "%s", path);
  mapping.path = paths[file];
  mapping.file = file;
}

/// Whether the ELF file that starts at `header` is loaded at the addresses that it names.
bool is_fixed(const std::uint8_t* header) {
  constexpr std::size_t kType = offsetof(Elf32_Ehdr, e_type);
  // One of the two bytes is zero, whatever their order.
  return std::memcmp(header, ELFMAG, SELFMAG) == 0 && (header[kType] | header[kType + 1]) == ET_EXEC;
}

Mapping read_mapping(std::uint64_t address) {
  Mapping mapping{{address, address + 1}, 0, nullptr, 0};
  std::FILE* const list = std::fopen("/proc/self/maps", "re");
  if (list == nullptr) return mapping;
  // The latest line that showed the start of a file.
  std::uint64_t header = 0;
  std::uint64_t header_inode = 0;
  for (char line[wire::kMaxPath + 128]; std::fgets(line, sizeof line, list) != nullptr;) {
    Range range{};
    char readable = 0;
    std::uint64_t offset = 0;
    std::uint64_t inode = 0;
    int path = 0;
    line[std::strcspn(line, "\n")] = '\0';
    if (std::sscanf(line, "%" SCNx64 "-%" SCNx64 " %c%*s %" SCNx64 " %*s %" SCNu64 " %n", &range.start,
                    &range.end, &readable, &offset, &inode, &path) != 5) {
      continue;
    }
    range = {range.start - guest_base, range.end - guest_base};
    // Where segments share the file's first page, it is mapped once for each.
    if (offset == 0 && inode != 0 && inode != header_inode && readable == 'r') {
      header = range.start;
      header_inode = inode;
    }
    if (!range.contains(address)) continue;
    mapping.range = range;
    if (inode != 0 && inode == header_inode) {
      mapping.bias = is_fixed(in_host(header)) ? 0 : header;
      name_file(mapping, line + path);
    }
    break;
  }
  std::fclose(list);
  return mapping;
}

const Mapping& mapping_at(std::uint64_t address) {
  for (std::uint32_t index = mapping_count; index-- > 0;) {
    if (mappings[index].range.contains(address)) return mappings[index];
  }
  mapping_count %= kMaxMappings;
  return mappings[mapping_count++] = read_mapping(address);
}

}  // namespace

void locate_guest(const Block* block) {
  const Instruction* const first = qemu_plugin_tb_get_insn(block, 0);
  guest_base =
      reinterpret_cast<std::uintptr_t>(qemu_plugin_insn_haddr(first)) - qemu_plugin_insn_vaddr(first);
  program = {qemu_plugin_start_code(), qemu_plugin_end_code()};
}

Range program_code() { return program; }

std::uint8_t* in_host(std::uint64_t address) { return reinterpret_cast<std::uint8_t*>(address + guest_base); }

CodeBytes last_instruction(const Block* block) {
  const std::size_t count = qemu_plugin_tb_n_insns(block);
  if (count == 0) return {};
  const Instruction* const last = qemu_plugin_tb_get_insn(block, count - 1);
  const std::uint64_t address = qemu_plugin_insn_vaddr(last);
  const std::size_t size = qemu_plugin_insn_size(last);
  return {in_host(address), size, address + size};
}

std::uint64_t mapping_start(std::uint64_t address) { return read_mapping(address).range.start; }

Origin origin_of(std::uint64_t address) {
  const Mapping& mapping = mapping_at(address);
  return {mapping.path, mapping.file, address - mapping.bias};
}

}  // namespace beagle::qemu
