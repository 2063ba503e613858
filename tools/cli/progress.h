#pragma once

#include <unistd.h>

#include <chrono>
#include <string>

#include "tools/cli/layout.h"
#include "tools/cli/terminal.h"

namespace beagle {

/// Shows long work on standard output: a bar redrawn in place on a terminal, else a line now and then.
/// Work that ends within a moment shows nothing.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  /// `done` is 0 to 1.
  void update(double done, const std::string& text) {
    using namespace std::chrono_literals;
    const auto now = std::chrono::steady_clock::now();
    if (now - shown_ < 200ms) return;
    const Terminal terminal = Terminal::of(STDOUT_FILENO);
    if (terminal.interactive && in_foreground(STDOUT_FILENO)) {
      const std::size_t width = terminal.columns / 4;
      show(STDOUT_FILENO,
           "\r" + terminal.bar(done, width) + clip(" " + text, terminal.columns - width - 1) + "\x1b[K");
      drawn_ = true;
    } else if (now - shown_ >= 10s) {
      show(STDOUT_FILENO, text + "\n");
    } else {
      return;
    }
    shown_ = now;
  }

  /// Makes way for other output. The next update() draws the bar again.
  void erase() {
    if (drawn_) show(STDOUT_FILENO, "\r\x1b[K");
    drawn_ = false;
  }

 private:
  std::chrono::steady_clock::time_point shown_ = std::chrono::steady_clock::now();
  bool drawn_ = false;
};

}  // namespace beagle
