#include "engine/execution/process/network.h"

#include <sstream>

#include "base/files.h"
#include "base/wire/network.h"
#include "engine/execution/process/launch.h"

namespace beagle {

std::vector<std::string> network_variables(const TargetOptions& target, bool tells) {
  if (!target.network) return {};
  const std::filesystem::path library =
      (executable_directory() / "../lib/beagle/beagle-network.so").lexically_normal();
  static_cast<void>(open_file(library, 0));
  const std::string others = users_variable(target, "LD_PRELOAD").value_or("");
  std::vector<std::string> variables{"LD_PRELOAD=" + (others.empty() ? "" : others + ":") + library.native(),
                                     wire::kNetworkVariable + ("=" + *target.network)};
  if (tells) variables.push_back(wire::kTellingVariable + std::string{"=1"});
  return variables;
}

std::vector<std::string> take_conversation(std::string& errors) {
  constexpr std::string_view kPrefix = wire::kTellingPrefix;
  std::vector<std::string> lines;
  std::string rest;
  std::istringstream stream{errors};
  for (std::string line; std::getline(stream, line);) {
    // The program may have left a line of its own unfinished.
    const std::size_t at = line.find(kPrefix);
    rest.append(line.substr(0, at)).append(at == std::string_view::npos ? "\n" : "");
    if (at != std::string_view::npos) lines.emplace_back(line.substr(at + kPrefix.size()));
  }
  errors = std::move(rest);
  return lines;
}

}  // namespace beagle
