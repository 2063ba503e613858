#include "engine/execution/batch.h"

namespace beagle {

Batch::Batch() : bytes_{new std::uint8_t[kByteBudget + wire::kMaxInputSize]} {
  ends_.reserve(wire::kMaxBatchInputs);
  results_.reserve(wire::kMaxBatchInputs);
}

void Batch::clear() {
  ends_.clear();
  clear_results();
}

void Batch::clear_results() {
  results_.clear();
  hits_.clear();
}

Trace Batch::keep(Trace trace) {
  const bool moves = hits_.size() + trace.size() > hits_.capacity();
  hits_.insert(hits_.end(), trace.begin(), trace.end());
  if (moves) {
    const Hit* next = hits_.data();
    for (RunResult& result : results_) {
      result.trace = {next, result.trace.size()};
      next += result.trace.size();
    }
  }
  return Trace{hits_}.last(trace.size());
}

}  // namespace beagle
