#include "engine/execution/batch.h"

namespace beagle {

void make_ascii(std::span<std::uint8_t> bytes) {
  for (std::uint8_t& byte : bytes) {
    byte &= 0x7f;
    if ((byte < ' ' && (byte < '\t' || byte > '\r')) || byte == 0x7f) byte = ' ';
  }
}

Batch::Batch() : own_room_{new std::uint8_t[kRoom]} {
  ends_.reserve(wire::kMaxBatchInputs);
  results_.reserve(wire::kMaxBatchInputs);
}

void Batch::clear() {
  bytes_ = own_room_.get();
  ends_.clear();
  clear_results();
}

void Batch::add(ByteView head, ByteView input) {
  if (head.empty()) return add(input);
  const std::size_t size =
      std::min<std::size_t>(std::clamp(static_cast<std::uint32_t>(input.size()), min_length_, max_length_),
                            wire::kMaxInputSize - head.size());
  const std::span room = next_input().subspan(head.size(), size);
  std::ranges::copy(head, next_input().begin());
  std::fill(std::ranges::copy(input.first(std::min(size, input.size())), room.begin()).out, room.end(), 0);
  ends_.push_back(used() + static_cast<std::uint32_t>(head.size() + size));
}

void Batch::clear_results() {
  results_.clear();
  hits_.clear();
}

void Batch::keep_last_hits() {
  const Hit* const before = hits_.data();
  std::size_t start = hits_.size();
  for (const Trace part : {results_.back().trace, results_.back().features})
    hits_.insert(hits_.end(), part.begin(), part.end());
  const bool moved = hits_.data() != before;
  if (moved) start = 0;
  for (RunResult& result : std::span{results_}.last(moved ? results_.size() : 1)) {
    const std::size_t size = result.trace.size() + result.features.size();
    result.set_hits(Trace{hits_}.subspan(start, size), result.trace.size());
    start += size;
  }
}

void RunResult::keep_in(std::vector<Hit>& storage) {
  storage.assign(trace.begin(), trace.end());
  storage.insert(storage.end(), features.begin(), features.end());
  set_hits(storage, trace.size());
}

}  // namespace beagle
