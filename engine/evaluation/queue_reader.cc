#include "engine/evaluation/queue_reader.h"

#include <cstdlib>

#include "base/wire/limits.h"
#include "engine/storage/folder_reader.h"

namespace beagle {

ByteView QueueReader::as_run(const std::filesystem::path& file, ByteView contents) {
  if (file.parent_path().filename() != name_of(Shelf::kQueue) || contents.size() > wire::kMaxInputSize)
    return contents;
  const std::filesystem::path instance = file.parent_path().parent_path();
  if (!libraries_.contains(instance)) {
    const auto setting = [&](const char* name) {
      const char* const ours = std::getenv(name);
      return recorded_variable(instance, name).value_or(ours != nullptr ? ours : "");
    };
    libraries_.try_emplace(instance,
                           MutatorLibraries{setting(kMutatorsVariable), setting(kPostLibraryVariable)}, 0);
  }
  return libraries_.at(instance).post_process(contents);
}

}  // namespace beagle
