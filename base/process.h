#pragma once

#include <sys/types.h>

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/unique_fd.h"

namespace beagle {

/// The file that a shell would run for `name`, passing over `except`.
[[nodiscard]] std::optional<std::filesystem::path> find_program(const std::string& name,
                                                                const std::filesystem::path& except = {});
/// The same, but throws a UserError that says why there is none.
[[nodiscard]] std::filesystem::path require_program(const std::string& name);

/// This process's environment, as NAME=VALUE.
[[nodiscard]] std::vector<std::string> our_variables();

/// As exec takes them. Valid as long as `words`.
[[nodiscard]] std::vector<char*> null_terminated(const std::vector<std::string>& words);

/// Starts a helper program, with `streams` as its standard input, output and error. It has a session of its
/// own, so that Ctrl-C does not reach it, and gets `orphan_signal`, if not 0, when we end. `environment` is
/// all that it gets, as NAME=VALUE; none means ours. If it cannot be run, it says so on its standard error
/// and exits with 127.
[[nodiscard]] pid_t start_process(const std::vector<std::string>& command, std::array<int, 3> streams,
                                  const std::optional<std::vector<std::string>>& environment = {},
                                  int orphan_signal = 0);

/// Those that have not been waited for.
[[nodiscard]] std::vector<pid_t> own_children();

/// Both ends are closed on exec.
struct Pipe {
  explicit Pipe(int flags = 0);

  UniqueFd reader, writer;
};

}  // namespace beagle
