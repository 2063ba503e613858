#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "engine/mutation/user_library.h"

namespace beagle {

/// A library with AFL++'s afl_custom_* functions. Results are valid until the next call; an empty one means
/// that there is nothing to run.
class CustomMutator {
 public:
  CustomMutator(const std::filesystem::path& path, std::uint32_t seed);
  CustomMutator(const CustomMutator&) = delete;
  CustomMutator& operator=(const CustomMutator&) = delete;
  ~CustomMutator();

  /// A line that names those which the library has and Beagle does not call.
  [[nodiscard]] std::optional<std::string> ignored_hooks() const;

  /// Tells the library of the queue entry that is about to be visited. False if it wants that skipped.
  [[nodiscard]] bool accepts(const std::filesystem::path& entry);
  void note_entry(const std::filesystem::path& entry, const std::optional<std::filesystem::path>& parent);

  [[nodiscard]] bool mutates() const { return static_cast<bool>(fuzz_); }
  /// How many mutants of `input` the library wants, if it has a view.
  [[nodiscard]] std::optional<std::uint32_t> mutant_count(ByteView input);
  [[nodiscard]] ByteView mutate(ByteView input, ByteView partner);

  [[nodiscard]] bool post_processes() const { return static_cast<bool>(post_process_); }
  [[nodiscard]] ByteView post_process(ByteView input);

 private:
  template <typename Signature>
  using Function = UserLibrary::Function<Signature>;

  UserLibrary library_;
  Function<void*(void*, unsigned)> init_{"afl_custom_init"};
  Function<std::uint8_t(void*, const char*)> queue_get_{"afl_custom_queue_get"};
  Function<std::uint8_t(void*, const char*, const char*)> queue_new_entry_{"afl_custom_queue_new_entry"};
  Function<std::uint32_t(void*, const std::uint8_t*, std::size_t)> fuzz_count_{"afl_custom_fuzz_count"};
  Function<std::size_t(void*, std::uint8_t*, std::size_t, std::uint8_t**, std::uint8_t*, std::size_t,
                       std::size_t)>
      fuzz_{"afl_custom_fuzz"};
  Function<std::size_t(void*, std::uint8_t*, std::size_t, std::uint8_t**)> post_process_{
      "afl_custom_post_process"};
  Function<void(void*)> deinit_{"afl_custom_deinit"};
  void* state_ = nullptr;
  /// Libraries write to their arguments, so they get copies, with room for the largest input.
  Bytes input_;
  Bytes partner_;
};

inline constexpr const char* kMutatorsVariable = "AFL_CUSTOM_MUTATOR_LIBRARY";
inline constexpr const char* kPostLibraryVariable = "AFL_POST_LIBRARY";

/// As those two variables name them: several with ';' between, and one.
struct MutatorLibraries {
  std::string mutators{}, post_processor{};
};

/// Every library that the user named.
class CustomMutators {
 public:
  CustomMutators(const MutatorLibraries& libraries, std::uint32_t seed);

  /// The variables that load the same from any folder, one assignment a line.
  [[nodiscard]] const std::string& assignments() const { return assignments_; }
  [[nodiscard]] const std::vector<std::unique_ptr<CustomMutator>>& all() const { return mutators_; }

  [[nodiscard]] bool post_processes() const;
  /// What the target should get for `input`, after each library in turn. Empty if it should not run. Valid
  /// until the next call.
  [[nodiscard]] ByteView post_process(ByteView input);

 private:
  std::vector<std::unique_ptr<CustomMutator>> mutators_;
  std::string assignments_;
  std::optional<UserLibrary> post_library_;
  UserLibrary::Function<const std::uint8_t*(std::uint8_t*, std::uint32_t*)> postprocess_{"afl_postprocess"};
  Bytes input_;
};

}  // namespace beagle
