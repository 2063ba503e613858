#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "base/rng.h"
#include "base/wire/limits.h"
#include "engine/mutation/havoc_shape.h"
#include "engine/mutation/lengths.h"
#include "engine/mutation/tokens.h"

namespace beagle {

/// An input being mutated in place, with all that an operator may draw on.
struct Mutant {
  /// Has room for wire::kMaxInputSize bytes.
  std::uint8_t* data;
  /// Never 0.
  std::uint32_t size;
  Rng& rng;
  const HavocShape& shape;
  const Tokens& tokens;
  /// Another entry of the queue. Not empty if an operator that takes from it is used.
  ByteView donor{};
  /// Changes start in the `focus_width` bytes from `focus`, or as near as they fit.
  std::uint32_t focus = 0;
  std::uint32_t focus_width = UINT32_MAX;
  /// Kept right through every change of size.
  std::span<Length> lengths{};

  /// A random offset at which to change `length` bytes, or with 0 to insert some.
  [[nodiscard]] std::uint32_t offset_for(std::uint32_t length) const {
    const std::uint32_t places = size - length + 1;
    const std::uint32_t width = std::min(focus_width, places);
    return std::min(focus, places - width) + rng.below(width);
  }
  [[nodiscard]] std::uint8_t* place_for(std::uint32_t length) const { return data + offset_for(length); }
  /// Any `length` bytes, to copy from.
  [[nodiscard]] std::uint32_t source_for(std::uint32_t length) const { return rng.below(size - length + 1); }
  [[nodiscard]] std::uint32_t block_length(std::uint32_t limit) const {
    return shape.block_length(limit, rng);
  }

  [[nodiscard]] bool can_grow(std::size_t length) const { return size + length < wire::kMaxInputSize; }
  /// Needs can_grow(length).
  void open_gap(std::uint32_t at, std::uint32_t length) {
    std::memmove(data + at + length, data + at, size - at);
    size += length;
    resized({at, 0, length});
  }
  /// Must leave a byte.
  void erase(std::uint32_t at, std::uint32_t length) {
    size -= length;
    std::memmove(data + at, data + at + length, size - at);
    resized({at, length, 0});
  }
  /// Puts `bytes`, which lie outside the input and are not empty, in the place of the `length` bytes at `at`.
  /// False if there is no room.
  bool replace(std::uint32_t at, std::uint32_t length, ByteView bytes) {
    if (!can_grow(bytes.size())) return false;
    const auto added = static_cast<std::uint32_t>(bytes.size());
    if (added != length) std::memmove(data + at + added, data + at + length, size - at - length);
    std::memcpy(data + at, bytes.data(), added);
    size += added - length;
    if (added != length) resized({at, length, added});
    return true;
  }
  bool insert(ByteView bytes) { return replace(offset_for(0), 0, bytes); }
  bool overwrite(ByteView bytes) const {
    if (bytes.size() > size) return false;
    std::memcpy(place_for(static_cast<std::uint32_t>(bytes.size())), bytes.data(), bytes.size());
    return true;
  }

 private:
  void resized(Edit edit) const {
    if (!lengths.empty()) keep_lengths(lengths, edit, data);
  }
};

}  // namespace beagle
