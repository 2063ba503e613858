#pragma once

namespace fuzzer::driver {

/// Prints to standard error as it was before silence().
[[gnu::format(printf, 1, 2)]] void say(const char* pattern, ...);

/// The start of a user's word, with '?' for each control character.
struct Printable {
  explicit Printable(const char* word);

  char text[1024];
};

/// Sends the harness's stdout (1), stderr (2) or both (3) to the null device, but not a sanitizer's report.
void silence(long mask);

/// Heeds the AFL_DRIVER_ variables as the drivers of AFL and AFL++ do, since services rely on it.
void redirect_as_afl_asks();

}  // namespace fuzzer::driver
