#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "base/bytes.h"

namespace beagle {

/// A shared library of the user's, loaded into the fuzzer.
class UserLibrary {
 public:
  /// `variable` is the environment variable that named it, for messages. Throws a UserError.
  UserLibrary(const std::filesystem::path& path, const char* variable);

  /// Null if the library does not define it.
  template <typename Function>
  void find(const char* name, Function*& function) const {
    function = reinterpret_cast<Function*>(symbol(name));
  }
  [[noreturn]] void refuse(const std::string& cause, const std::string& remedy) const;
  /// Checks the size of an input that the library's `function` made.
  [[nodiscard]] ByteView checked(const std::uint8_t* data, std::size_t size, const char* function) const;

 private:
  [[nodiscard]] void* symbol(const char* name) const;

  std::string description_;
  std::unique_ptr<void, int (*)(void*)> handle_;
};

/// A library with AFL++'s afl_custom_* functions. Results are valid until the next call; an empty one means
/// that there is nothing to run.
class CustomMutator {
 public:
  CustomMutator(const std::filesystem::path& path, std::uint32_t seed);
  CustomMutator(const CustomMutator&) = delete;
  CustomMutator& operator=(const CustomMutator&) = delete;
  ~CustomMutator();

  [[nodiscard]] bool mutates() const { return fuzz_ != nullptr; }
  /// How many mutants of `input` the library wants, if it has a view.
  [[nodiscard]] std::optional<std::uint32_t> mutant_count(ByteView input);
  [[nodiscard]] ByteView mutate(ByteView input, ByteView partner);

  [[nodiscard]] bool post_processes() const { return post_process_ != nullptr; }
  [[nodiscard]] ByteView post_process(ByteView input);

 private:
  UserLibrary library_;
  void* (*init_)(void*, unsigned) = nullptr;
  std::uint32_t (*fuzz_count_)(void*, const std::uint8_t*, std::size_t) = nullptr;
  std::size_t (*fuzz_)(void*, std::uint8_t*, std::size_t, std::uint8_t**, std::uint8_t*, std::size_t,
                       std::size_t) = nullptr;
  std::size_t (*post_process_)(void*, std::uint8_t*, std::size_t, std::uint8_t**) = nullptr;
  void (*deinit_)(void*) = nullptr;
  void* state_ = nullptr;
  /// Libraries write to their arguments, so they get copies, with room for the largest input.
  Bytes input_;
  Bytes partner_;
};

/// Every library that the user named.
class CustomMutators {
 public:
  CustomMutators(const std::vector<std::filesystem::path>& mutator_libraries,
                 const std::optional<std::filesystem::path>& post_library, std::uint32_t seed);

  [[nodiscard]] const std::vector<std::unique_ptr<CustomMutator>>& all() const { return mutators_; }

  [[nodiscard]] bool post_processes() const;
  /// What the target should get for `input`, after each library in turn. Empty if it should not run. Valid
  /// until the next call.
  [[nodiscard]] ByteView post_process(ByteView input);

 private:
  std::vector<std::unique_ptr<CustomMutator>> mutators_;
  std::optional<UserLibrary> post_library_;
  const std::uint8_t* (*postprocess_)(std::uint8_t*, std::uint32_t*) = nullptr;
  Bytes input_;
};

}  // namespace beagle
