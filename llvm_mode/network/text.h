#pragma once

#include <cstddef>
#include <cstdint>

namespace beagle::network {

/// A line that is put together without libc. What does not fit is dropped.
class Text {
 public:
  Text& operator<<(char letter) {
    if (size_ + 1 < sizeof letters_) letters_[size_++] = letter;
    return *this;
  }
  Text& operator<<(const char* text) {
    while (*text != '\0') *this << *text++;
    return *this;
  }
  /// Not negative.
  Text& operator<<(long number) {
    if (number >= 10) *this << number / 10;
    return *this << static_cast<char>('0' + number % 10);
  }
  /// As in a C string.
  void escape(std::uint8_t byte) {
    constexpr const char* kDigits = "0123456789abcdef";
    if (byte == '\n' || byte == '\r' || byte == '\\') {
      *this << '\\' << (byte == '\n' ? 'n' : byte == '\r' ? 'r' : '\\');
    } else if (byte < ' ' || byte > '~') {
      *this << "\\x" << kDigits[byte / 16] << kDigits[byte % 16];
    } else {
      *this << static_cast<char>(byte);
    }
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] const char* c_str() {
    letters_[size_] = '\0';
    return letters_;
  }

 private:
  char letters_[1024];
  std::size_t size_ = 0;
};

}  // namespace beagle::network
