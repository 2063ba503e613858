#include "engine/execution/heads.h"

#include <algorithm>

#include "base/wire/limits.h"

namespace beagle {

OptionWords options_of(ByteView test) {
  OptionWords words;
  const std::string_view head = as_text(head_of(test));
  for (std::size_t at = wire::kEmptyHeadSize; at < head.size(); at += words.back().size() + 1)
    words.emplace_back(head.substr(at, head.find('\0', at) - at));
  return words;
}

Bytes head_for(std::span<const std::string> words) {
  Bytes head(wire::kEmptyHeadSize);
  std::ranges::copy(wire::kHeadMagic, head.begin());
  for (const std::string& word : words) {
    if (head.size() + word.size() >= wire::kMaxHeadSize || word.find('\0') != std::string::npos) break;
    head.insert(head.end(), word.begin(), word.end());
    head.push_back(0);
  }
  const std::size_t size = head.size() - wire::kEmptyHeadSize;
  head[wire::kEmptyHeadSize - 2] = static_cast<std::uint8_t>(size);
  head[wire::kEmptyHeadSize - 1] = static_cast<std::uint8_t>(size >> 8);
  return head;
}

Bytes test_of(ByteView head, ByteView input) {
  Bytes test{head.begin(), head.end()};
  if (input.size() <= wire::kMaxInputSize)
    input = input.first(std::min(input.size(), wire::kMaxInputSize - head.size()));
  test.insert(test.end(), input.begin(), input.end());
  return test;
}

}  // namespace beagle
