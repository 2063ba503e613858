#include "engine/execution/native/comparison_log.h"

#include <algorithm>
#include <bit>
#include <set>
#include <string>

#include "base/elf_file.h"

namespace beagle {
namespace {

bool is_sound(const wire::LoggedComparison& entry) {
  if ((entry.traits & wire::kComparesIntegers) == 0) {
    return entry.left_size <= wire::kMaxOperandSize && entry.right_size <= wire::kMaxOperandSize;
  }
  return entry.left_size == entry.right_size && std::has_single_bit(entry.left_size) &&
         entry.left_size <= sizeof(std::uint64_t);
}

}  // namespace

std::span<const Comparison> ComparisonLog::read(const wire::ComparisonLog& shared) {
  const std::uint32_t count = __atomic_load_n(&shared.count, __ATOMIC_ACQUIRE);
  entries_.assign(shared.entries, shared.entries + std::min(count, wire::kMaxLoggedComparisons));
  comparisons_.clear();
  for (const wire::LoggedComparison& entry : entries_) {
    if (!is_sound(entry)) continue;
    const auto has = [&](std::uint8_t trait) { return (entry.traits & trait) != 0; };
    comparisons_.push_back(
        {.site = entry.site,
         .kind = has(wire::kComparesIntegers) ? Comparison::Kind::kInteger : Comparison::Kind::kBytes,
         .constant = has(wire::kRightIsConstant),
         .ordered = has(wire::kComparesOrder),
         .can_be_forced = has(wire::kCanBeForced),
         .left = {entry.operands, entry.left_size},
         .right = {entry.operands + entry.left_size, entry.right_size}});
  }
  return comparisons_;
}

std::vector<Bytes> read_tokens(std::span<const std::filesystem::path> files, TokenUse use) {
  constexpr std::size_t kHeaderSize = 3;
  std::vector<Bytes> strings;
  std::vector<Bytes> integers;
  std::set<std::string> seen;
  for (const std::filesystem::path& file : files) {
    const std::string section =
        ElfFile{file}.section(use == TokenUse::kSpelled ? wire::kWordSection : wire::kTokenSection);
    for (ByteView rest = as_bytes(section);
         rest.size() >= kHeaderSize && rest.size() - kHeaderSize >= rest[2];) {
      const ByteView token = rest.subspan(kHeaderSize, rest[2]);
      if (rest[0] == wire::kTokenVersion && !token.empty() && seen.emplace(as_text(token)).second) {
        const bool integer = wire::TokenKind{rest[1]} == wire::TokenKind::kInteger;
        (integer ? integers : strings).emplace_back(token.begin(), token.end());
      }
      rest = rest.subspan(kHeaderSize + token.size());
    }
  }
  strings.insert(strings.end(), integers.begin(), integers.end());
  return strings;
}

}  // namespace beagle
