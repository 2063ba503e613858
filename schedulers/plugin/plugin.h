#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "base/error.h"
#include "base/rng.h"
#include "base/state.h"
#include "include/beagle/plugin.h"
#include "schedulers/mutation_scheduler.h"
#include "schedulers/seed_scheduler.h"

namespace beagle {

/// Both throw a UserError if the library cannot be loaded, has another version or lacks a function.
[[nodiscard]] std::unique_ptr<MutationScheduler> load_mutation_plugin(const std::filesystem::path& path);
[[nodiscard]] std::unique_ptr<SeedScheduler> load_seed_plugin(const std::filesystem::path& path);

/// What both kinds of plug-in share: the library, the host's services, and the life of the plug-in's state.
class Plugin {
 public:
  /// `kind` is "mutation" or "seed", as in the functions' names.
  Plugin(std::filesystem::path path, std::string kind);
  Plugin(const Plugin&) = delete;
  Plugin& operator=(const Plugin&) = delete;
  ~Plugin();

  /// beagle_KIND_`suffix`, or null.
  template <typename Symbol>
  [[nodiscard]] Symbol* optional(const char* suffix) const {
    return reinterpret_cast<Symbol*>(find(symbol_name(suffix)));
  }
  template <typename Symbol>
  [[nodiscard]] Symbol* required(const char* suffix) const {
    if (Symbol* symbol = optional<Symbol>(suffix)) return symbol;
    throw missing_function(suffix);
  }

  /// Lends `rng` to the calls that follow.
  const BeagleHost* host(Rng& rng) {
    host_.rng = &rng;
    return &host_.services;
  }

  /// Takes what the plug-in's init returned.
  void adopt(void* state);
  [[nodiscard]] void* state() const { return state_; }

  [[nodiscard]] std::string name() const;
  /// The error for a call that broke its contract. `what` completes "Its beagle_KIND_suffix ...".
  [[nodiscard]] UserError misbehaved(const char* suffix, const std::string& what, std::string remedy) const;

  void save(StateWriter& out) const;
  void load(const Bytes& saved);

 private:
  /// The services come first, so that a pointer to them is a pointer to this.
  struct Host {
    BeagleHost services;
    Rng* rng;
  };
  struct Closer {
    void operator()(void* library) const;
  };

  static std::uint32_t random_below(const BeagleHost* host, std::uint32_t limit);

  void check_version() const;
  [[nodiscard]] std::string symbol_name(const char* suffix) const { return "beagle_" + kind_ + "_" + suffix; }
  [[nodiscard]] void* find(const std::string& symbol) const;
  [[nodiscard]] UserError missing_function(const char* suffix) const;
  [[nodiscard]] UserError unusable(std::string cause, std::string remedy) const;

  std::filesystem::path path_;
  std::string kind_;
  std::unique_ptr<void, Closer> library_;
  Host host_{.services = {.random_below = random_below}, .rng = nullptr};
  void* state_ = nullptr;
};

}  // namespace beagle
