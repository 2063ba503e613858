#include "darwin/find_ledger.h"

#include <algorithm>
#include <cmath>

namespace beagle::darwin {

double FindLedger::Find::chance(std::size_t piece, const Distribution& distribution) const {
  double product = 1;
  for (const OperatorId id : std::span{operators}.subspan(piece * piece_length, piece_length)) {
    product *= distribution.chances()[id];
  }
  return product;
}

void FindLedger::add(std::span<const OperatorId> stack, std::span<const Distribution> mix, double worth,
                     Readers readers) {
  if (stack.empty()) return;
  const std::size_t length = std::min(stack.size(), kSampleLength);
  Find find{.worth = worth, .readers = readers};
  find.piece_length = static_cast<std::uint8_t>(std::min(length, kPieceLength));
  find.pieces = static_cast<std::uint8_t>(length / find.piece_length);
  std::copy_n(stack.begin(), length, find.operators.begin());
  for (std::size_t piece = 0; piece < find.pieces; ++piece) {
    double sum = 0;
    for (const Distribution& member : mix) sum += find.chance(piece, member);
    find.rarity[piece] = sum > 0 ? static_cast<float>(static_cast<double>(mix.size()) / sum) : 0;
  }

  if (finds_.size() < kCapacity) {
    finds_.push_back(find);
  } else {
    finds_[oldest_] = find;
    oldest_ = (oldest_ + 1) % kCapacity;
  }
}

double FindLedger::estimate(const Distribution& candidate, Readers readers) const {
  double total = 0;
  for (const Find& find : finds_) {
    if ((find.readers & readers) == 0) continue;
    double odds = 0;
    for (std::size_t piece = 0; piece < find.pieces; ++piece) {
      odds += std::min(find.chance(piece, candidate) * find.rarity[piece], kMaxOdds);
    }
    total += find.worth * odds / find.pieces;
  }
  return total;
}

void FindLedger::save(StateWriter& out) const {
  out.put<std::uint64_t>(finds_.size());
  out.put<std::uint64_t>(oldest_);
  for (const Find& find : finds_) {
    out.put(find.pieces);
    out.put(find.piece_length);
    out.put(find.worth);
    out.put(find.readers);
    for (const OperatorId id : find.operators) out.put(id);
    for (const float rarity : std::span{find.rarity}.first(find.pieces)) out.put(rarity);
  }
}

FindLedger FindLedger::load(StateReader& in) {
  FindLedger ledger;
  const auto count = in.get<std::uint64_t>();
  ledger.oldest_ = in.get<std::uint64_t>();
  StateReader::require(count <= kCapacity && ledger.oldest_ < kCapacity);
  ledger.finds_.resize(count);
  for (Find& find : ledger.finds_) {
    in.get(find.pieces);
    in.get(find.piece_length);
    in.get(find.worth);
    in.get(find.readers);
    const std::size_t length = std::size_t{find.pieces} * find.piece_length;
    StateReader::require(length > 0 && length <= kSampleLength && std::isfinite(find.worth));
    for (OperatorId& id : find.operators) {
      in.get(id);
      StateReader::require(id < kMaxOperators);
    }
    for (float& rarity : std::span{find.rarity}.first(find.pieces)) in.get(rarity);
  }
  return ledger;
}

}  // namespace beagle::darwin
