#include "tools/cli/terminal.h"

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "base/error.h"

namespace beagle {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool locale_is_utf8() {
  for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    const std::string locale{variable(name)};
    if (locale.empty()) continue;
    return ::strcasestr(locale.c_str(), "UTF-8") != nullptr ||
           ::strcasestr(locale.c_str(), "UTF8") != nullptr;
  }
  return false;
}

constexpr std::string_view kEnterScreen = "\x1b[?1049h\x1b[?25l";
constexpr std::string_view kLeaveScreen = "\x1b[0m\x1b[?25h\x1b[?1049l";
constexpr int kLeavingSignals[] = {SIGTSTP, SIGQUIT, SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL};

/// The process that has, or 0. A forked child leaves the screen to its parent.
volatile std::sig_atomic_t screen_entered = 0;
struct sigaction previous_actions[NSIG];

/// The user's settings, while keys are read one by one.
std::optional<termios> keyboard;

void take_keyboard() {
  termios settings{};
  if (!in_foreground(STDIN_FILENO) || ::tcgetattr(STDIN_FILENO, &settings) != 0) return;
  keyboard = settings;
  settings.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
  settings.c_cc[VMIN] = settings.c_cc[VTIME] = 0;
  if (::tcsetattr(STDIN_FILENO, TCSANOW, &settings) != 0) keyboard.reset();
}

void leave_screen() {
  if (screen_entered == ::getpid()) {
    show(STDOUT_FILENO, kLeaveScreen);
    // It fails only for a terminal that is gone.
    if (keyboard && in_foreground(STDIN_FILENO)) ::tcsetattr(STDIN_FILENO, TCSANOW, &*keyboard);
  }
  keyboard.reset();
  screen_entered = 0;
}

/// Lets the signal do what it would have done, on the user's own screen. Only Ctrl-Z comes back from that.
void leave_screen_for(int signal) {
  const int saved_errno = errno;
  leave_screen();
  struct sigaction ours {};
  ::sigaction(signal, &previous_actions[signal], &ours);
  ::raise(signal);
  ::sigaction(signal, &ours, nullptr);
  errno = saved_errno;
}

}  // namespace

Terminal Terminal::of(int fd) {
  Terminal terminal;
  if (::isatty(fd) == 0 || variable("TERM") == "dumb") return terminal;
  terminal.interactive = true;
  terminal.colour = variable("NO_COLOR").empty();
  terminal.utf8 = locale_is_utf8();
  if (winsize size{}; ::ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 && size.ws_row > 0) {
    terminal.columns = size.ws_col;
    terminal.rows = size.ws_row;
  }
  return terminal;
}

std::string Terminal::paint(Ink ink, std::string_view text) const {
  constexpr const char* kCodes[] = {"", "1", "2", "32", "33", "1;31", "36"};
  if (!colour || ink == Ink::kPlain || text.empty()) return std::string{text};
  return std::string{"\x1b["}
      .append(kCodes[static_cast<int>(ink)])
      .append("m")
      .append(text)
      .append("\x1b[0m");
}

std::string Terminal::bar(double filled, std::size_t width) const {
  const auto solid =
      static_cast<std::size_t>(std::lround(std::clamp(filled, 0.0, 1.0) * static_cast<double>(width)));
  std::string done;
  std::string rest;
  for (std::size_t i = 0; i < solid; ++i) done += utf8 ? "■" : "#";
  for (std::size_t i = solid; i < width; ++i) rest += utf8 ? "·" : ".";
  return paint(Ink::kAccent, done) + paint(Ink::kDim, rest);
}

void show(int fd, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = retry_on_signal([&] { return ::write(fd, text.data(), text.size()); });
    if (written <= 0) return;
    text.remove_prefix(static_cast<std::size_t>(written));
  }
}

bool in_foreground(int fd) {
  const pid_t group = ::tcgetpgrp(fd);
  return group < 0 || group == ::getpgrp();
}

FullScreen::FullScreen() {
  struct sigaction action {};
  action.sa_handler = leave_screen_for;
  action.sa_flags = SA_NODEFER | SA_RESTART;
  for (const int signal : kLeavingSignals) {
    check(::sigaction(signal, &action, &previous_actions[signal]), "handle signals");
  }
}

FullScreen::~FullScreen() {
  leave_screen();
  for (const int signal : kLeavingSignals) ::sigaction(signal, &previous_actions[signal], nullptr);
}

void FullScreen::draw(std::string_view frame) {
  if (!in_foreground(STDOUT_FILENO)) return;
  std::string output{screen_entered != 0 ? "" : kEnterScreen};
  // Overwriting in place, unlike clearing first, does not flicker.
  output += "\x1b[H";
  for (const char c : frame) c == '\n' ? output += "\x1b[K\n" : output += c;
  if (screen_entered == 0) take_keyboard();
  screen_entered = ::getpid();
  show(STDOUT_FILENO, output + "\x1b[J");
}

char FullScreen::take_key() {
  char key = 0;
  return keyboard && in_foreground(STDIN_FILENO) && ::read(STDIN_FILENO, &key, 1) == 1 ? key : '\0';
}

}  // namespace beagle
