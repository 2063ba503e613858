// Makes one comparison of each kind with its input, in functions of each shape that the pass treats apart.

#include <strings.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>

namespace {

char input[64];
volatile int score;

template <typename Integer>
Integer integer_at(int offset) {
  Integer value;
  std::memcpy(&value, input + offset, sizeof value);
  return value;
}

[[gnu::noinline]] void integers() {
  if (integer_at<std::uint64_t>(0) == 0x3837363534333231) score = 1;
  if (integer_at<std::uint32_t>(8) < 0x21222324) score = 2;
  if (integer_at<std::uint32_t>(12) == integer_at<std::uint32_t>(16)) score = 3;
  switch (integer_at<std::uint32_t>(4)) {
    case 0x45534143:
      score = getpid();
      break;
    case 0x45534146:
      score = getppid();
      break;
    default:
      break;
  }
}

[[gnu::noinline]] void strings() {
  if (std::memcmp(input + 1, "by\0tes", 6) == 0) score = 4;
  const char* volatile word = input + 17;  // Or the optimiser, knowing its size, makes this a memcmp.
  if (std::strcmp("keyword", word) == 0) score = 5;
  if (strncasecmp(input, "prefixes", 6) == 0) score = 6;
  if (std::strstr(input + 16, "needle") != nullptr) score = 7;
  const std::string text{input + 14};
  if (text.compare("object") == 0) score = 8;
  if (text.compare(2, 4, "part") == 0) score = 9;
}

[[gnu::noinline]] void variadic(int count, ...) {
  va_list arguments;
  va_start(arguments, count);
  if (count > 0 && va_arg(arguments, std::uint32_t) == 0x41524156) score = 10;
  va_end(arguments);
}

struct Large {
  std::uint64_t words[6];
};

/// A twin must get its arguments, and give its result or exception, as the function would.
[[gnu::noinline]] Large relay(Large large, double factor) {
  if (large.words[5] == 0) throw 1;
  if (factor > 1 && large.words[4] != 0) large.words[0] = large.words[5];
  return large;
}

}  // namespace

int main() {
  if (read(STDIN_FILENO, input, sizeof input - 1) < 20) return 0;
  integers();
  strings();
  variadic(1, integer_at<std::uint32_t>(0));
  try {
    const Large result = relay({{0, 0, 0, 0, 1, integer_at<std::uint64_t>(2)}}, input[0]);
    if (result.words[0] == 0x2154524f50534552) score = 11;
    relay({{0, 0, 0, 0, 0, integer_at<std::uint64_t>(40)}}, 0);
  } catch (int) {
    if (integer_at<std::uint32_t>(1) == 0x57524854) std::abort();
  }
  return 0;
}
