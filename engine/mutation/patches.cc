#include "engine/mutation/patches.h"

#include <algorithm>
#include <functional>

#include "base/wire/limits.h"
#include "engine/mutation/numerals.h"

namespace beagle {
namespace {

using std::uint32_t;
using std::uint64_t;
using std::uint8_t;

constexpr uint32_t kZerosAfter = 8;
constexpr std::size_t kMaxPlacesPerOperand = 8;
/// An input grows to meet a comparison with its length only up to this. Most larger bounds are upper limits.
constexpr uint64_t kMaxWantedLength = 1 << 16;

uint8_t byte_of(uint64_t value, uint32_t index) { return static_cast<uint8_t>(value >> (8 * index)); }

/// How many of the `limit` low bytes of `value` are in `input`, starting with the lowest at `position`.
uint32_t matching_bytes(ByteView input, uint32_t position, bool big_endian, uint64_t value, uint32_t limit) {
  limit = std::min(limit, big_endian ? position + 1 : static_cast<uint32_t>(input.size()) - position);
  uint32_t count = 0;
  while (count < limit && input[big_endian ? position - count : position + count] == byte_of(value, count))
    ++count;
  return count;
}

uint32_t common_prefix(ByteView a, ByteView b) {
  return static_cast<uint32_t>(std::ranges::mismatch(a, b).in1 - a.begin());
}

}  // namespace

std::size_t Patch::apply(ByteView input, std::span<uint8_t> result) const {
  auto end = std::ranges::copy(input.first(position), result.begin()).out;
  end = std::fill_n(std::ranges::copy(bytes.bytes(), end).out, padding, 0);
  end = std::ranges::copy(input.subspan(position + removed), end).out;
  return static_cast<std::size_t>(end - result.begin());
}

PatchFinder::PatchFinder(ByteView original, ByteView colourised)
    : original_(original.begin(), original.end()),
      colourised_(colourised.begin(), colourised.end()),
      size_{static_cast<uint32_t>(original.size())} {
  for (const uint32_t base : {8U, 10U, 16U}) index_numerals(base);
  original_.resize(size_ + kZerosAfter);
  colourised_.resize(size_ + kZerosAfter);
  for (uint32_t at = 0; at < colourised_.size(); ++at) positions_[colourised_[at]].push_back(at);
}

void PatchFinder::index_numerals(uint32_t base) {
  for (uint32_t at = 0; at < size_;) {
    const Numeral numeral = read_numeral(ByteView{colourised_}.subspan(at), base);
    // A lone digit is most often a byte like any other, and in any case reads the same in base 10.
    if (numeral.length > (base == 10 ? 0U : 1U)) {
      numerals_[static_cast<uint32_t>(numeral.value)].push_back({at, Form::kText, base});
    }
    at += std::max(numeral.length, 1U);
  }
}

void PatchFinder::locate(std::span<const Operand> colourised, bool integer) {
  places_.clear();
  for (const Operand& operand : colourised) {
    if (effort_ <= 0) return;
    if (integer) {
      locate_integer(operand);
    } else {
      locate_bytes(operand);
    }
  }
}

void PatchFinder::locate_integer(const Operand& operand) {
  const uint64_t value = operand.value();
  const uint32_t least = significant_bytes(value, operand.size());
  const std::size_t first = places_.size();
  const std::vector<uint32_t>& starts = positions_[byte_of(value, 0)];
  effort_ -= std::ssize(starts);
  for (const uint32_t at : starts) {
    const uint32_t little = matching_bytes(colourised_, at, false, value, operand.size());
    const uint32_t big = matching_bytes(colourised_, at, true, value, operand.size());
    if (little >= least && at <= size_) places_.push_back({at, Form::kLittleEndian, little});
    if (big >= std::max(least, 2U) && at + 1 - big <= size_) places_.push_back({at, Form::kBigEndian, big});
  }
  keep_best(first);

  const auto numerals = numerals_.find(static_cast<uint32_t>(value));
  if (numerals == numerals_.end()) return;
  const std::vector<Place>& all = numerals->second;
  for (Place place : std::span{all}.first(std::min(all.size(), kMaxPlacesPerOperand))) {
    place.doubt = static_cast<uint32_t>(all.size());
    places_.push_back(place);
  }
}

void PatchFinder::locate_bytes(const Operand& operand) {
  // An empty string most often means that the input ended there.
  if (operand.size() == 0) return places_.push_back({size_, Form::kBytes, 0});
  // The rest of an operand may be from beyond the input's end, or from a buffer that held something else.
  const uint32_t least = std::min(operand.size(), 4U);
  const std::size_t first = places_.size();
  const std::vector<uint32_t>& starts = positions_[operand.bytes()[0]];
  effort_ -= std::ssize(starts);
  for (const uint32_t at : starts) {
    const uint32_t length = common_prefix(operand.bytes(), ByteView{colourised_}.subspan(at));
    if (at <= size_ && length >= std::min(least, size_ - at)) places_.push_back({at, Form::kBytes, length});
  }
  keep_best(first);
}

void PatchFinder::keep_best(std::size_t first) {
  const auto begin = places_.begin() + static_cast<std::ptrdiff_t>(first);
  const auto count = static_cast<uint32_t>(places_.size() - first);
  // A place that colourising changed holds the operand by more than chance.
  const auto merit = [&](const Place& place) {
    const bool changed = original_[place.position] != colourised_[place.position];
    return (uint64_t{place.extent} * 2 + changed) << 32 | ~place.position;
  };
  const auto end = begin + static_cast<std::ptrdiff_t>(std::min<std::size_t>(count, kMaxPlacesPerOperand));
  std::partial_sort(begin, end, places_.end(),
                    [&](const Place& a, const Place& b) { return merit(a) > merit(b); });
  for (auto place = begin; place != end; ++place) place->doubt = count;
  places_.erase(end, places_.end());
}

void PatchFinder::add_patches(const OperandPair& pair, std::vector<Patch>& patches) const {
  if (!pair.integer) {
    for (const Place& place : places_) patch_bytes(place, pair, patches);
    return;
  }
  for (const int step : {0, 1, -1}) {
    const uint64_t wanted = pair.wanted.value() + static_cast<uint64_t>(step);
    for (const Place& place : places_) {
      if (place.form == Form::kText) {
        patch_text(place, pair, wanted, patches);
      } else {
        patch_integer(place, pair, wanted, patches);
      }
    }
    if (pair.found.value() == size_) patch_length(wanted, patches);
    if (!pair.ordered) break;
  }
}

void PatchFinder::patch_integer(const Place& place, const OperandPair& pair, uint64_t wanted,
                                std::vector<Patch>& patches) const {
  const bool big_endian = place.form == Form::kBigEndian;
  const uint64_t found = pair.found.value();
  const uint32_t size = pair.found.size();
  const uint32_t width =
      matching_bytes(original_, place.position, big_endian, found, std::min(place.extent, size));
  if (width < std::max(significant_bytes(found, size), significant_bytes(wanted, size))) return;

  std::array<uint8_t, 8> bytes{};
  for (uint32_t i = 0; i < width; ++i) bytes[big_endian ? width - 1 - i : i] = byte_of(wanted, i);
  const uint32_t start = big_endian ? place.position + 1 - width : place.position;
  add({.position = start, .removed = width, .bytes = Operand{{bytes.data(), width}}, .doubt = place.doubt},
      patches);
}

void PatchFinder::patch_text(const Place& place, const OperandPair& pair, uint64_t wanted,
                             std::vector<Patch>& patches) const {
  const uint32_t base = place.extent;
  const ByteView rest = ByteView{original_}.subspan(place.position);
  const Numeral numeral = read_numeral(rest.first(std::min(rest.size(), Operand::kMaxSize)), base);
  if (numeral.length == 0 || static_cast<uint32_t>(numeral.value ^ pair.found.value()) != 0) return;

  const NumeralText text{base == 10 ? as_written(wanted, pair.wanted.size()) : wanted, base};
  // Leading zeros keep what follows in its place, as a field of fixed width needs.
  const bool padded = text.bytes()[0] != '-' && text.bytes().size() < numeral.length && rest[0] == '0';
  Bytes digits(padded ? numeral.length - text.bytes().size() : 0, '0');
  digits.insert(digits.end(), text.bytes().begin(), text.bytes().end());
  add({.position = place.position, .removed = numeral.length, .bytes = Operand{digits}, .doubt = place.doubt},
      patches);
}

void PatchFinder::patch_bytes(const Place& place, const OperandPair& pair,
                              std::vector<Patch>& patches) const {
  const uint32_t length = common_prefix(pair.found.bytes(), ByteView{original_}.subspan(place.position));
  if (length < std::min(place.extent, pair.found.size())) return;
  const auto put = [&](uint32_t removed, uint32_t padding) {
    add({place.position, removed, pair.wanted, padding, place.doubt}, patches);
  };
  put(pair.wanted.size(), 0);
  if (pair.found.size() == pair.wanted.size()) return;
  // A string of another length: a word between separators, or a field that ends at a zero.
  put(length, 0);
  put(pair.wanted.size() + 1, 1);
}

void PatchFinder::patch_length(uint64_t wanted, std::vector<Patch>& patches) const {
  if (wanted == 0 || wanted > kMaxWantedLength) return;
  const auto length = static_cast<uint32_t>(wanted);
  const uint32_t kept = std::min(length, size_);
  add({.position = kept, .removed = size_ - kept, .padding = length - kept}, patches);
}

/// Gives equal edits one form, so that the caller can tell them.
void PatchFinder::add(Patch patch, std::vector<Patch>& patches) const {
  if (patch.position > size_) return;
  patch.removed = std::min(patch.removed, size_ - patch.position);
  ByteView bytes = patch.bytes.bytes();
  ByteView old = ByteView{original_}.subspan(patch.position, patch.removed);
  const uint32_t same = common_prefix(bytes, old);
  bytes = bytes.subspan(same);
  old = old.subspan(same);
  while (patch.padding == 0 && !bytes.empty() && !old.empty() && bytes.back() == old.back()) {
    bytes = bytes.first(bytes.size() - 1);
    old = old.first(old.size() - 1);
  }
  const std::size_t added = bytes.size() + patch.padding;
  const std::size_t size = size_ - old.size() + added;
  const bool unchanged = bytes.empty() && old.size() == added && std::ranges::all_of(old, std::logical_not{});
  if (unchanged || size == 0 || size > wire::kMaxInputSize) return;
  patches.push_back(
      {patch.position + same, static_cast<uint32_t>(old.size()), Operand{bytes}, patch.padding, patch.doubt});
}

}  // namespace beagle
