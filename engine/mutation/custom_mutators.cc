#include "engine/mutation/custom_mutators.h"

#include <algorithm>
#include <cstdio>
#include <sstream>

#include "base/error.h"
#include "base/text.h"
#include "base/wire/limits.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

std::uint8_t* copy_into(Bytes& buffer, ByteView input) {
  buffer.resize(wire::kMaxInputSize);
  std::ranges::copy(input, buffer.begin());
  return buffer.data();
}

}  // namespace

CustomMutator::CustomMutator(const fs::path& path, std::uint32_t seed) : library_{path, kMutatorsVariable} {
  library_.find(init_, queue_get_, queue_new_entry_, fuzz_count_, fuzz_, post_process_, deinit_);
  const char* remedy = "Define it, with extern \"C\" in C++.";
  if (!init_) library_.refuse("It has no afl_custom_init().", remedy);
  if (!mutates() && !post_processes() && !queue_get_ && !queue_new_entry_) {
    library_.refuse("It has neither afl_custom_fuzz() nor afl_custom_post_process().", remedy);
  }
  state_ = library_.call(init_, nullptr, seed);
}

CustomMutator::~CustomMutator() {
  try {
    if (deinit_ && !library_.crashed()) library_.call(deinit_, state_);
  } catch (const UserError& error) {
    std::fprintf(stderr, "%s\n", error.what());  // The campaign is over, and has lost nothing by it.
  }
}

std::optional<std::string> CustomMutator::ignored_hooks() const {
  std::vector<std::string> names;
  for (const char* hook : {"describe", "fuzz_send", "havoc_mutation", "havoc_mutation_probability",
                           "init_trim", "introspection", "post_run", "post_trim", "trim"}) {
    const std::string name = std::string{"afl_custom_"} + hook;
    if (library_.symbol(name.c_str()) != nullptr) names.push_back(name);
  }
  if (names.empty()) return std::nullopt;
  return "Beagle does not call these hooks of " + library_.description() + ": " + join(names, ", ") + ".";
}

bool CustomMutator::accepts(const fs::path& entry) {
  return !queue_get_ || library_.call(queue_get_, state_, entry.c_str()) != 0;
}

void CustomMutator::note_entry(const fs::path& entry, const std::optional<fs::path>& parent) {
  if (queue_new_entry_)
    library_.call(queue_new_entry_, state_, entry.c_str(), parent ? parent->c_str() : nullptr);
}

std::optional<std::uint32_t> CustomMutator::mutant_count(ByteView input) {
  if (!fuzz_count_) return std::nullopt;
  return library_.call(fuzz_count_, state_, copy_into(input_, input), input.size());
}

ByteView CustomMutator::mutate(ByteView input, ByteView partner) {
  std::uint8_t* result = nullptr;
  const std::size_t size = library_.call(fuzz_, state_, copy_into(input_, input), input.size(), &result,
                                         copy_into(partner_, partner), partner.size(), wire::kMaxInputSize);
  return library_.checked(result, size, fuzz_.name);
}

ByteView CustomMutator::post_process(ByteView input) {
  std::uint8_t* result = nullptr;
  const std::size_t size =
      library_.call(post_process_, state_, copy_into(input_, input), input.size(), &result);
  return library_.checked(result, size, post_process_.name);
}

CustomMutators::CustomMutators(const MutatorLibraries& libraries, std::uint32_t seed) {
  const auto anchored = [](const std::string& path) {
    return fs::exists(path) ? fs::absolute(path).native() : path;
  };
  std::istringstream list{libraries.mutators};
  for (std::string path; std::getline(list, path, ';');) {
    if (path.empty()) continue;
    mutators_.push_back(std::make_unique<CustomMutator>(path, seed));
    assignments_ += (assignments_.empty() ? kMutatorsVariable + std::string{"="} : ";") + anchored(path);
  }
  if (!mutators_.empty()) assignments_ += "\n";
  if (libraries.post_processor.empty()) return;
  assignments_ += format("%s=%s\n", kPostLibraryVariable, anchored(libraries.post_processor).c_str());
  post_library_.emplace(libraries.post_processor, kPostLibraryVariable);
  post_library_->find(postprocess_);
  if (!postprocess_) {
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
  const std::uint8_t* result = post_library_->call(postprocess_, copy_into(input_, input), &size);
  return post_library_->checked(result, size, postprocess_.name);
}

}  // namespace beagle
