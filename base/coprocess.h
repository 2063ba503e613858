#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/process.h"

namespace beagle {

/// A helper program that is talked to in lines, on its standard input and output. One that cannot start
/// just never answers. It is killed at the end, with all that it has started.
class Coprocess {
 public:
  /// `environment` is all that it gets, as NAME=VALUE. Its standard error is dropped.
  Coprocess(const std::vector<std::string>& command, const std::vector<std::string>& environment);
  Coprocess(const Coprocess&) = delete;
  Coprocess& operator=(const Coprocess&) = delete;
  ~Coprocess();

  void write(std::string_view text);
  /// Without its newline. Nothing once the program has ended, or if it stays silent for `patience`.
  [[nodiscard]] std::optional<std::string> read_line(std::chrono::milliseconds patience);
  /// read_line() has given the last line.
  [[nodiscard]] bool ended() const { return ended_; }
  [[nodiscard]] pid_t id() const { return id_; }

 private:
  UniqueFd socket_;
  pid_t id_ = 0;
  std::string unread_;
  bool ended_ = false;
};

}  // namespace beagle
