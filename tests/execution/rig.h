#pragma once

#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/execution/executor.h"

namespace beagle::test {

/// Long enough for any run that is meant to end, on any machine.
inline constexpr std::chrono::milliseconds kAmple{20'000};

/// An executor on a real program.
class Rig {
 public:
  explicit Rig(const TargetOptions& options)
      : executor{make_executor(options, seen,
                               {.notice = [this](const std::string& line) { notices += line + "\n"; }})} {}
  explicit Rig(std::vector<std::string> command, std::optional<ExecMode> mode = {})
      : Rig{TargetOptions{std::move(command), {}, {}, mode}} {}

  std::span<const RunResult> run(const std::vector<std::string>& inputs, Detail detail = Detail::kTrace,
                                 std::chrono::milliseconds timeout = kAmple) {
    batch.clear();
    for (const std::string& input : inputs) batch.add(as_bytes(input));
    executor->run(batch, detail, timeout);
    return batch.results();
  }

  /// "ok", "timeout" or the signal's number for each input, with spaces between.
  std::string endings(const std::vector<std::string>& inputs, std::chrono::milliseconds timeout = kAmple) {
    std::string text;
    for (const RunResult& result : run(inputs, Detail::kNovelty, timeout)) {
      if (!text.empty()) text += ' ';
      const bool crashed = result.outcome == Outcome::kCrash;
      text += crashed ? std::to_string(result.signal) : result.outcome == Outcome::kOk ? "ok" : "timeout";
    }
    return text;
  }

  std::vector<Hit> trace(const std::string& input) {
    const Trace hits = run({input})[0].trace;
    return {hits.begin(), hits.end()};
  }

  SeenCoverage seen;
  std::string notices;
  std::unique_ptr<Executor> executor;
  Batch batch;
};

inline std::vector<pid_t> descendants(pid_t parent = ::getpid()) {
  std::vector<pid_t> family{parent};
  for (std::size_t next = 0; next < family.size(); ++next) {
    for (const auto& entry : std::filesystem::directory_iterator{"/proc"}) {
      std::ifstream status{entry.path() / "stat"};
      pid_t id = 0;
      std::string rest;
      if (!(status >> id) || !std::getline(status, rest) || entry.is_symlink()) continue;
      if (std::stoi(rest.substr(rest.rfind(')') + 4)) == family[next]) family.push_back(id);
    }
  }
  return {family.begin() + 1, family.end()};
}

}  // namespace beagle::test
