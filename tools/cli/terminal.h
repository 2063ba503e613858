#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace beagle {

enum class Ink { kPlain, kBold, kDim, kGood, kWarning, kBad, kAccent };

/// What can be shown on an output stream. Off a terminal nothing but plain text can.
struct Terminal {
  /// Understands escape codes that move the cursor.
  bool interactive = false;
  bool colour = false;
  bool utf8 = false;
  std::size_t columns = 80;
  std::size_t rows = 24;

  /// Asks the device, TERM, NO_COLOR and the locale's variables. Cheap enough to call for every frame.
  [[nodiscard]] static Terminal of(int fd);

  [[nodiscard]] std::string paint(Ink ink, std::string_view text) const;
  /// `width` columns, of which the share `filled` (0 to 1) is drawn solid.
  [[nodiscard]] std::string bar(double filled, std::size_t width) const;
};

/// Writes at once, and ignores failure: a closed pipe or terminal must not end a campaign.
void show(int fd, std::string_view text);

/// False while a shell keeps this process in the background of the terminal on `fd`.
[[nodiscard]] bool in_foreground(int fd);

/// Draws frames on the alternate screen of standard output, and gives the user's own screen, cursor and
/// keyboard back at the end, on Ctrl-Z and on a fatal signal. One at a time.
class FullScreen {
 public:
  FullScreen();
  FullScreen(const FullScreen&) = delete;
  FullScreen& operator=(const FullScreen&) = delete;
  ~FullScreen();

  /// `frame` is lines joined by newlines, which must fit the terminal.
  void draw(std::string_view frame);
  /// A key that has been pressed since the first frame, without waiting; or 0.
  [[nodiscard]] char take_key();
};

}  // namespace beagle
