#include "engine/mutation/messages.h"

#include "base/wire/network.h"

namespace beagle {
namespace {

void for_each_message(ByteView input, auto visit) {
  while (!input.empty()) {
    const wire::Message next = wire::first_message(input.data(), input.size());
    if (next.size > 0) visit(input.first(next.size));
    input = input.subspan(next.whole_size);
  }
}

}  // namespace

std::vector<ByteView> messages_in(ByteView input) {
  std::vector<ByteView> messages;
  for_each_message(input, [&](ByteView message) { messages.push_back(message); });
  return messages;
}

Bytes input_with(std::span<const ByteView> messages) {
  Bytes input;
  for (const ByteView& message : messages) {
    if (&message != messages.data()) {
      input.insert(input.end(), std::begin(wire::kSeparator), std::end(wire::kSeparator));
      input.back() = '\n';
    }
    input.insert(input.end(), message.begin(), message.end());
  }
  return input;
}

ByteView pick_message(ByteView input, Rng& rng) {
  ByteView picked = input;
  // The nth has a weight of n.
  std::uint32_t count = 0;
  for_each_message(input, [&](ByteView message) {
    if (rng.below(++count + 1) < 2) picked = message;
  });
  return picked;
}

}  // namespace beagle
