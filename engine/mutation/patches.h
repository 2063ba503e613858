#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "engine/mutation/operands.h"

namespace beagle {

/// An edit of an input that may change the outcome of one comparison.
struct Patch {
  std::uint32_t position = 0;
  std::uint32_t removed = 0;
  /// What goes in their place: `bytes`, then `padding` zeros.
  Operand bytes{};
  std::uint32_t padding = 0;
  /// How many places the operand might equally have come from.
  std::uint32_t doubt = 1;

  /// Gives the size of the result.
  std::size_t apply(ByteView input, std::span<std::uint8_t> result) const;
};

/// Works out where in an input the operands of its comparisons came from, and what to write there.
///
/// A value such as 0 is all over most inputs. So the search is made in a colourised copy, which takes the
/// same path with as many bytes as possible changed at random. A place counts if it holds an operand in both.
class PatchFinder {
 public:
  /// The two have the same size.
  PatchFinder(ByteView original, ByteView colourised);

  /// Moves on to one side of the comparisons at one site, given its values in the colourised input's run.
  void locate(std::span<const Operand> colourised, bool integer);
  /// Adds the patches for a comparison at that site in the original's run. All fit the size limit.
  void add_patches(const OperandPair& pair, std::vector<Patch>& patches) const;

 private:
  enum class Form : std::uint8_t { kLittleEndian, kBigEndian, kText, kBytes };

  struct Place {
    /// For a binary integer, of its lowest byte.
    std::uint32_t position;
    Form form;
    /// The most bytes that an integer can have here, the base of a number in text, or the bytes that matched.
    std::uint32_t extent;
    std::uint32_t doubt = 1;
  };

  void index_numerals(std::uint32_t base);
  void locate_integer(const Operand& operand);
  void locate_bytes(const Operand& operand);
  /// Keeps a few of the places from `first` on that match best.
  void keep_best(std::size_t first);

  void patch_integer(const Place& place, const OperandPair& pair, std::uint64_t wanted,
                     std::vector<Patch>& patches) const;
  void patch_text(const Place& place, const OperandPair& pair, std::uint64_t wanted,
                  std::vector<Patch>& patches) const;
  void patch_bytes(const Place& place, const OperandPair& pair, std::vector<Patch>& patches) const;
  void patch_length(std::uint64_t wanted, std::vector<Patch>& patches) const;
  void add(Patch patch, std::vector<Patch>& patches) const;

  /// Both go on with zeros, as a buffer would that a short input was read into.
  Bytes original_;
  Bytes colourised_;
  std::uint32_t size_;
  /// Where each byte value is in the colourised input.
  std::array<std::vector<std::uint32_t>, 256> positions_;
  /// Its numbers in text, by their low 32 bits.
  std::unordered_map<std::uint32_t, std::vector<Place>> numerals_;
  std::vector<Place> places_;
  /// The steps of searching that are left, which bounds the time taken by a huge input with a huge log.
  std::int64_t effort_ = 1 << 22;
};

}  // namespace beagle
