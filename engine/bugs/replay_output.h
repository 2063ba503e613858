#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>

#include "base/process.h"

// The ways in which a replayed program is heard. Each keeps only the end of what it is told.
namespace beagle {

/// For the stack printer, whose answers are waited for.
class PipeCapture {
 public:
  PipeCapture();

  [[nodiscard]] int their_end() const { return pipe_.writer.get(); }

  /// Takes in what has come, waiting at most `patience` for it to start. Gives false if nothing has.
  bool drain(std::chrono::milliseconds patience = {});

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] std::string take();

 private:
  Pipe pipe_;
  std::string text_;
};

/// For standard error: a file in memory, so that a talkative program never waits for its reader.
class FileCapture {
 public:
  FileCapture();

  [[nodiscard]] int their_end() const { return file_.get(); }

  /// Frees the memory of all but the end.
  void trim();
  /// Whether more has come than is kept.
  [[nodiscard]] bool flooded() const;
  [[nodiscard]] std::string take();

 private:
  UniqueFd file_;
};

/// Reads and deletes the sanitizers' files in `folder`. That of `process` comes last.
[[nodiscard]] std::string take_reports(const std::filesystem::path& folder, pid_t process);

}  // namespace beagle
