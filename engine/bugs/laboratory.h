#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>

#include "engine/bugs/examiner.h"
#include "engine/bugs/invocation.h"
#include "engine/bugs/known_builds.h"
#include "engine/execution/heads.h"

namespace beagle {

/// Runs inputs under any invocation: in its folder, and with its variables and none of ours.
class Laboratory {
 public:
  explicit Laboratory(std::function<bool()> keep_going);
  Laboratory(const Laboratory&) = delete;
  Laboratory& operator=(const Laboratory&) = delete;

  /// A program that is missing or cannot be started gives "not checked".
  [[nodiscard]] Examination examine(const Invocation& invocation, ByteView input,
                                    std::chrono::milliseconds limit);

  /// As in Examiner.
  [[nodiscard]] std::optional<std::vector<Hit>> fault_sites(const Invocation& invocation, ByteView input,
                                                            std::chrono::milliseconds limit);

  [[nodiscard]] KnownBuilds& builds() { return builds_; }
  /// `invocation` with the file that really runs. Nothing if that is a checking build which cannot be had.
  [[nodiscard]] std::optional<Invocation> resolved(Invocation invocation);

  /// The invocation's program as it is now. Valid until the next call.
  [[nodiscard]] const Program& program(const Invocation& invocation);

  /// `invocation`, under which `input` has shown `fault`, without the inherited variables. Those that the
  /// fault needs have joined the target's own. This takes one run if it needs none.
  [[nodiscard]] Invocation isolate(Invocation invocation, ByteView input, const Fault& fault,
                                   std::chrono::milliseconds limit);

  /// A line for any shell that shows `fault`.
  [[nodiscard]] std::string command(const Invocation& invocation, const std::filesystem::path& input,
                                    const OptionWords& options, const Fault& fault);

 private:
  struct KnownFile {
    /// Changes whenever the file does.
    std::string stamp;
    Program program;
  };

  /// Calls `use` in the surroundings of a resolved() invocation. Gives why not, if it has no examiner.
  std::string with_examiner(const Invocation& invocation, const std::function<void(Examiner&)>& use);

  std::function<bool()> keep_going_;
  KnownBuilds builds_;
  /// Ours, for keep_going_ to run in.
  std::filesystem::path directory_;
  char** variables_;
  std::map<std::filesystem::path, KnownFile> files_;
  /// The last used first. Each has processes of its own, so few are kept.
  std::list<std::pair<std::string, std::unique_ptr<Examiner>>> examiners_;
  /// What the last fault needed, as the next one is likely to.
  Variables last_needed_;
};

}  // namespace beagle
