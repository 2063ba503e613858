#include "schedulers/plugin/plugin.h"

#include <dlfcn.h>

#include <utility>

#include "base/text.h"

namespace beagle {

void Plugin::Closer::operator()(void* library) const { ::dlclose(library); }

Plugin::Plugin(std::filesystem::path path, std::string kind)
    : path_{std::move(path)}, kind_{std::move(kind)} {
  // Given a bare name, dlopen would search the system's folders instead of this one.
  library_.reset(::dlopen(std::filesystem::absolute(path_).c_str(), RTLD_NOW | RTLD_LOCAL));
  if (!library_) {
    throw unusable("The loader says: " + printable(::dlerror()) + ".",
                   "Check the path, and build the plug-in with 'cc -shared -fPIC' (not with afl-cc).");
  }
  check_version();
}

Plugin::~Plugin() {
  auto* deinit = optional<decltype(beagle_seed_deinit)>("deinit");
  if (deinit != nullptr && state_ != nullptr) deinit(state_);
}

void Plugin::check_version() const {
  const auto* version = static_cast<const std::uint32_t*>(find("beagle_plugin_version"));
  if (version == nullptr) {
    throw unusable("It does not define beagle_plugin_version.",
                   "Include <beagle/plugin.h> and write 'BEAGLE_PLUGIN;' at file level.");
  }
  if (*version != BEAGLE_PLUGIN_VERSION) {
    throw unusable(format("It was built for version %u of the plug-in interface, and this is version %d.",
                          *version, BEAGLE_PLUGIN_VERSION),
                   "Rebuild it with this fuzzer's <beagle/plugin.h>.");
  }
}

std::uint32_t Plugin::random_below(const BeagleHost* host, std::uint32_t limit) {
  return reinterpret_cast<const Host*>(host)->rng->below(limit);
}

void* Plugin::find(const std::string& symbol) const { return ::dlsym(library_.get(), symbol.c_str()); }

void Plugin::adopt(void* state) {
  if (state == nullptr) {
    throw misbehaved("init", "returned NULL, which means that it failed",
                     "See the plug-in's own messages. One that needs no state can return any other pointer.");
  }
  state_ = state;
}

std::string Plugin::name() const { return printable(path_.filename().string()); }

UserError Plugin::unusable(std::string cause, std::string remedy) const {
  return UserError{{.problem = "Cannot use " + quote(path_.string()) + " as a " + kind_ + " scheduler.",
                    .cause = std::move(cause),
                    .remedy = std::move(remedy)}};
}

UserError Plugin::missing_function(const char* suffix) const {
  const std::string other = kind_ == "seed" ? "mutation" : "seed";
  const bool is_other = find(symbol_name("init")) == nullptr && find("beagle_" + other + "_init") != nullptr;
  return unusable("It does not define " + symbol_name(suffix) + ".",
                  is_other ? "It is a " + other + " scheduler: give it to --" + other + "-scheduler."
                           : "Define that function as <beagle/plugin.h> declares it.");
}

UserError Plugin::misbehaved(const char* suffix, const std::string& what, std::string remedy) const {
  return unusable("Its " + symbol_name(suffix) + " " + what + ".", std::move(remedy));
}

void Plugin::save(StateWriter& out) const {
  Bytes bytes;
  if (auto* save = optional<decltype(beagle_seed_save)>("save")) {
    bytes.resize(save(state_, nullptr, 0));
    // A state that has outgrown its own estimate was not written.
    const std::size_t size = save(state_, bytes.data(), bytes.size());
    bytes.resize(size <= bytes.size() ? size : 0);
  }
  out.put_list(bytes);
}

void Plugin::load(const Bytes& saved) {
  auto* load = optional<decltype(beagle_seed_load)>("load");
  if (load == nullptr || saved.empty()) return;
  StateReader::require(load(state_, saved.data(), saved.size()) == 0);
}

}  // namespace beagle
