#include "engine/evaluation/queue_reader.h"

#include <cstdlib>

#include "base/text_file.h"
#include "base/wire/limits.h"
#include "engine/storage/folder_reader.h"
#include "engine/storage/test_files.h"

namespace beagle {

Bytes QueueReader::read(const std::filesystem::path& file, std::size_t limit) {
  const Bytes contents = read_small_file(file, limit);
  const ByteView input = as_run(file, contents);
  return with_stored_options(file, {input.begin(), input.end()});
}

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
