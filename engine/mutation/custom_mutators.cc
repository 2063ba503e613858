#include "engine/mutation/custom_mutators.h"

#include <dlfcn.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "base/wire/limits.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

void* open_library(const fs::path& path) {
  // dlopen() would look for a bare name everywhere but in the working folder.
  std::error_code error;
  const bool local = !path.has_parent_path() && fs::exists(path, error);
  return ::dlopen((local ? "." / path : path).c_str(), RTLD_NOW | RTLD_LOCAL);
}

std::uint8_t* copy_into(Bytes& buffer, ByteView input) {
  buffer.resize(wire::kMaxInputSize);
  std::ranges::copy(input, buffer.begin());
  return buffer.data();
}

}  // namespace

UserLibrary::UserLibrary(const fs::path& path, const char* variable)
    : description_{quote(path.native()) + " (" + variable + ")"}, handle_{open_library(path), ::dlclose} {
  if (!handle_) {
    refuse("The loader says: " + printable(::dlerror()) + ".",
           "Check the path, and build the library with a plain compiler and -shared -fPIC.");
  }
}

void* UserLibrary::symbol(const char* name) const { return ::dlsym(handle_.get(), name); }

void UserLibrary::refuse(const std::string& cause, const std::string& remedy) const {
  throw UserError{
      {.problem = "Cannot use the library " + description_ + ".", .cause = cause, .remedy = remedy}};
}

ByteView UserLibrary::checked(const std::uint8_t* data, std::size_t size, const char* function) const {
  if (data == nullptr) return {};
  if (size > wire::kMaxInputSize) {
    refuse(format("Its %s() returned %zu bytes.", function, size),
           format("Keep inputs within %u bytes.", wire::kMaxInputSize));
  }
  return {data, size};
}

CustomMutator::CustomMutator(const fs::path& path, std::uint32_t seed)
    : library_{path, "AFL_CUSTOM_MUTATOR_LIBRARY"} {
  library_.find("afl_custom_init", init_);
  library_.find("afl_custom_fuzz_count", fuzz_count_);
  library_.find("afl_custom_fuzz", fuzz_);
  library_.find("afl_custom_post_process", post_process_);
  library_.find("afl_custom_deinit", deinit_);
  const char* remedy = "Define it, with extern \"C\" in C++.";
  if (init_ == nullptr) library_.refuse("It has no afl_custom_init().", remedy);
  if (!mutates() && !post_processes()) {
    library_.refuse("It has neither afl_custom_fuzz() nor afl_custom_post_process().", remedy);
  }
  state_ = init_(nullptr, seed);
}

CustomMutator::~CustomMutator() {
  if (deinit_ != nullptr) deinit_(state_);
}

std::optional<std::uint32_t> CustomMutator::mutant_count(ByteView input) {
  if (fuzz_count_ == nullptr) return std::nullopt;
  return fuzz_count_(state_, copy_into(input_, input), input.size());
}

ByteView CustomMutator::mutate(ByteView input, ByteView partner) {
  std::uint8_t* result = nullptr;
  const std::size_t size = fuzz_(state_, copy_into(input_, input), input.size(), &result,
                                 copy_into(partner_, partner), partner.size(), wire::kMaxInputSize);
  return library_.checked(result, size, "afl_custom_fuzz");
}

ByteView CustomMutator::post_process(ByteView input) {
  std::uint8_t* result = nullptr;
  const std::size_t size = post_process_(state_, copy_into(input_, input), input.size(), &result);
  return library_.checked(result, size, "afl_custom_post_process");
}

CustomMutators::CustomMutators(const std::vector<fs::path>& mutator_libraries,
                               const std::optional<fs::path>& post_library, std::uint32_t seed) {
  for (const fs::path& path : mutator_libraries) {
    mutators_.push_back(std::make_unique<CustomMutator>(path, seed));
  }
  if (!post_library) return;
  post_library_.emplace(*post_library, "AFL_POST_LIBRARY");
  post_library_->find("afl_postprocess", postprocess_);
  if (postprocess_ == nullptr) {
    post_library_->refuse("It has no afl_postprocess().", "Define it, with extern \"C\" in C++.");
  }
}

bool CustomMutators::post_processes() const {
  return post_library_ || std::ranges::any_of(mutators_, &CustomMutator::post_processes);
}

ByteView CustomMutators::post_process(ByteView input) {
  for (const auto& mutator : mutators_) {
    if (!input.empty() && mutator->post_processes()) input = mutator->post_process(input);
  }
  if (input.empty() || !post_library_) return input;
  auto size = static_cast<std::uint32_t>(input.size());
  const std::uint8_t* result = postprocess_(copy_into(input_, input), &size);
  return post_library_->checked(result, size, "afl_postprocess");
}

}  // namespace beagle
