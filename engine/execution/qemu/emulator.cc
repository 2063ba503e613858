#include "engine/execution/qemu/emulator.h"

#include <fcntl.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "base/coprocess.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/wire/qemu.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// Translating a block takes about a quarter of this. The cap is for a loop that keeps rewriting its code.
constexpr auto kTimePerTranslation = 100us;
constexpr auto kLongestAllowance = 5s;

/// All that QEMU needs of the user's environment to start.
std::vector<std::string> loader_environment() {
  const char* const libraries = std::getenv("LD_LIBRARY_PATH");
  if (libraries == nullptr) return {};
  return {std::string{"LD_LIBRARY_PATH="} + libraries};
}

/// In QEMU's lists of options a comma is written twice.
std::string with_commas_doubled(std::string_view text) {
  std::string doubled;
  for (const char c : text) doubled.append(c == ',' ? 2 : 1, c);
  return doubled;
}

std::string suitable_builds(const std::string& architecture) {
  return "Debian 12's qemu-user works, and so does conda-forge's qemu-execve-aarch64. Or build QEMU 7.2 to "
         "10 "
         "with './configure --enable-plugins --target-list=" +
         architecture + "-linux-user', and put it first in PATH.";
}

bool loads_plugins(const fs::path& qemu) {
  Coprocess help{{qemu, "-h"}, loader_environment()};
  while (const std::optional<std::string> line = help.read_line(10s)) {
    if (line->starts_with("-plugin ")) return true;
  }
  return false;
}

/// QEMU says why it refuses a plugin only on its stderr, which is the null device once it runs a target. The
/// plugin lets no program start here.
void check_plugin_version(const fs::path& qemu, const fs::path& plugin, const GuestFile& guest) {
  Coprocess trial{{"/bin/sh", "-c", R"(exec "$@" 2>&1)", "sh", qemu, "-plugin",
                   "file=" + with_commas_doubled(plugin.native()), "/dev/null"},
                  loader_environment()};
  while (const std::optional<std::string> line = trial.read_line(10s)) {
    if (line->find("API version") == std::string::npos) continue;
    throw UserError{{.problem = quote(qemu.native()) + " refuses Beagle's plugin: " + quote(*line),
                     .cause = "It has none of versions 1 to 5 of QEMU's plugin interface.",
                     .remedy = suitable_builds(guest.architecture)}};
  }
}

/// Where QEMU looks for the guest's files before it looks in the root.
std::string library_prefix(const TargetOptions& options, const GuestFile& guest) {
  constexpr std::string_view kAssignment = "QEMU_LD_PREFIX=";
  const char* const inherited = std::getenv("QEMU_LD_PREFIX");
  std::string prefix = inherited != nullptr ? inherited : "/etc/qemu-binfmt/" + guest.architecture;
  for (const std::string& entry : options.environment) {
    if (entry.starts_with(kAssignment)) prefix = entry.substr(kAssignment.size());
  }
  return prefix;
}

void check_loader(const TargetOptions& options, const GuestFile& guest) {
  std::error_code error;
  if (guest.loader.empty() || fs::exists(guest.loader, error) ||
      fs::exists(library_prefix(options, guest) + guest.loader, error) ||
      fs::exists("/usr/gnemul/qemu-" + guest.architecture + guest.loader, error)) {
    return;
  }
  throw UserError{
      {.problem =
           "Cannot find " + quote(guest.loader) + ", the loader of " + quote(options.command.front()) + ".",
       .cause = "The program is for " + guest.architecture + ", and needs that system's libraries.",
       .remedy = "Set QEMU_LD_PREFIX to the folder that holds them. Debian's libc6-arm64-cross, for "
                 "one, fills /usr/aarch64-linux-gnu."}};
}

/// Takes the variable out of the environment, and gives its value.
std::string take_variable(Launch& launch, const std::string& name) {
  const auto entry = launch.find_variable(name);
  if (entry == launch.environment.end()) return {};
  std::string value = entry->substr(name.size() + 1);
  launch.environment.erase(entry);
  return value;
}

}  // namespace

fs::path find_qemu(const GuestFile& guest) {
  const std::string& architecture = guest.architecture;
  const std::string name = "qemu-" + architecture;
  std::optional<fs::path> unfit;
  // The second is conda-forge's name.
  for (const std::string& candidate : {name, "qemu-execve-" + architecture, name + "-static"}) {
    const std::optional<fs::path> path = find_program(candidate);
    if (path && loads_plugins(*path)) return fs::absolute(*path);
    if (!unfit) unfit = path;
  }
  const std::string builds = suitable_builds(architecture);
  if (!unfit) {
    throw UserError{{.problem = "-Q needs " + name + ", which is in no folder of PATH.",
                     .cause = "QEMU's user-mode emulator is not installed.",
                     .remedy = "Install it: 'apt-get install qemu-user'. " + builds}};
  }
  throw UserError{
      {.problem = quote(unfit->native()) + " cannot load plugins, and -Q gets its coverage from one.",
       .cause = "It was built without them, as static builds such as Debian 13's are.",
       .remedy = builds}};
}

Emulator::Emulator(const TargetOptions& options, const fs::path& program)
    : memory_{"beagle-emulation", sizeof(wire::Emulation), SharedMemory::Others::kWrite} {
  const GuestFile guest = GuestFile::read(program);
  qemu_ = find_qemu(guest);
  check_loader(options, guest);
  const fs::path support = (executable_directory() / "../lib/beagle").lexically_normal();
  plugin_ = support / "beagle-qemu.so";
  if (std::error_code error; !fs::exists(plugin_, error)) {
    throw UserError{{.problem = "Cannot find Beagle's QEMU plugin, " + quote(plugin_.native()) + ".",
                     .cause = "The commands have been moved without the lib folder beside them.",
                     .remedy = "Run 'make' or 'make install' again."}};
  }
  check_plugin_version(qemu_, plugin_, guest);
  if (guest.architecture == "x86_64" && !guest.loader.empty()) {
    shim_.reset(::open((support / wire::kShimName).c_str(), O_RDONLY | O_CLOEXEC));
  }
  shared().memory_limit = options.memory_limit.value_or(0);
  // musl's loader notes the thread's id, and QEMU's fork does not correct that: abort() would hit the server.
  shared().fork_before_loading = guest.loader.find("ld-musl") != std::string::npos;
  shared().cover_libraries = options.cover_libraries;
}

wire::Emulation& Emulator::shared() const { return *reinterpret_cast<wire::Emulation*>(memory_.data()); }

Launch Emulator::wrap(const Launch& guest, std::vector<Handover>& descriptors) const {
  // The plugin sets the memory limit, once QEMU has taken what it needs itself.
  Launch launch{
      qemu_,
      {qemu_, "-plugin", "file=" + with_commas_doubled(plugin_.native()), "-0", guest.arguments.front()},
      guest.environment,
      std::nullopt};
  launch.sandbox = guest.sandbox;
  descriptors.push_back({memory_.fd(), wire::kEmulationFd});

  // These are meant for the guest's loader, and QEMU's own would obey them too.
  std::string preload = take_variable(launch, "LD_PRELOAD");
  const std::string bind_now = take_variable(launch, "LD_BIND_NOW");
  if (preload.find(',') != std::string::npos) {
    throw UserError{{.problem = "Cannot preload " + quote(preload) + " under QEMU.",
                     .cause = "QEMU cannot pass on a value with a comma.",
                     .remedy = "Give the library a path without one."}};
  }
  shared().has_shim = static_cast<bool>(shim_);
  if (shim_) {
    descriptors.push_back({shim_.get(), wire::kShimFd});
    preload.insert(0, format("/proc/self/fd/%d:", wire::kShimFd));
  }
  std::vector<std::string>& words = launch.arguments;
  if (!preload.empty()) words.insert(words.end(), {"-E", "LD_PRELOAD=" + preload});
  if (!bind_now.empty()) words.insert(words.end(), {"-E", "LD_BIND_NOW=1"});
  words.push_back(fs::absolute(guest.program));
  words.insert(words.end(), guest.arguments.begin() + 1, guest.arguments.end());
  return launch;
}

bool Emulator::drop_shim() { return static_cast<bool>(std::exchange(shim_, UniqueFd{})); }

std::chrono::nanoseconds Emulator::allowance() const {
  const std::uint32_t translations = __atomic_load_n(&shared().translations, __ATOMIC_RELAXED);
  return std::min<std::chrono::nanoseconds>(translations * kTimePerTranslation, kLongestAllowance);
}

void Emulator::record_last_blocks() {
  drop_shim();
  shared().record_last_blocks = true;
}

std::vector<StackFrame> Emulator::take_last_blocks() {
  std::vector<std::pair<std::uint64_t, StackFrame>> timed;
  for (wire::LastBlock& block : shared().last_blocks) {
    if (block.time == 0) continue;
    timed.emplace_back(std::exchange(block.time, 0),
                       StackFrame{{block.file, ::strnlen(block.file, sizeof block.file)}, block.address});
  }
  std::ranges::sort(timed, std::greater{}, [](const auto& entry) { return entry.first; });
  std::vector<StackFrame> blocks;
  blocks.reserve(timed.size());
  for (auto& [time, frame] : timed) blocks.push_back(std::move(frame));
  return blocks;
}

}  // namespace beagle
