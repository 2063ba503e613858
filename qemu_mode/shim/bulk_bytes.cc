// QEMU runs a string instruction one byte at a time, and most vector instructions by calling a function.
// Plain words, many to a block, are far quicker there.

#include "llvm_mode/runtime/rewind/page_copy.h"
#include "llvm_mode/runtime/system.h"

namespace beagle::runtime {
namespace {

using Word [[gnu::may_alias, gnu::aligned(1)]] = std::uint64_t;

constexpr std::size_t kWordsPerStep = 16;
constexpr std::size_t kStep = kWordsPerStep * sizeof(Word);

}  // namespace

void copy_bytes(void* to, const void* from, std::size_t size) {
  std::size_t at = 0;
#pragma unroll 8
  for (; at < size / sizeof(Word); ++at) static_cast<Word*>(to)[at] = static_cast<const Word*>(from)[at];
  for (at *= sizeof(Word); at < size; ++at) static_cast<char*>(to)[at] = static_cast<const char*>(from)[at];
}

void zero_bytes(void* to, std::size_t size) {
  std::size_t at = 0;
#pragma unroll 32
  for (; at < size / sizeof(Word); ++at) static_cast<Word*>(to)[at] = 0;
  for (at *= sizeof(Word); at < size; ++at) static_cast<char*>(to)[at] = 0;
}

bool restore_page(std::uint8_t* page, const std::uint8_t* original) {
  bool changed = false;
  for (std::size_t at = 0; at < kPageSize; at += kStep) {
    Word* const now = pointer<Word>(page + at);
    const Word* const then = pointer<const Word>(original + at);
    std::uint64_t difference = 0;
#pragma unroll
    for (std::size_t word = 0; word < kWordsPerStep; ++word) difference |= now[word] ^ then[word];
    if (difference == 0) continue;
#pragma unroll
    for (std::size_t word = 0; word < kWordsPerStep; ++word) now[word] = then[word];
    changed = true;
  }
  return changed;
}

}  // namespace beagle::runtime
