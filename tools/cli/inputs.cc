#include "tools/cli/inputs.h"

#include <fcntl.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/wire/limits.h"
#include "engine/storage/folder_reader.h"
#include "engine/storage/test_files.h"

namespace beagle {

namespace fs = std::filesystem;

std::vector<fs::path> files_below(const fs::path& folder) {
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator entry{folder}, end; entry != end; ++entry) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file()) {
      files.push_back(entry->path());
    }
  }
  std::sort(files.begin(), files.end());
  return files;
}

fs::path input_folder(const fs::path& named) {
  std::error_code error;
  if (fs::is_regular_file(named, error)) return named.has_parent_path() ? named.parent_path() : "";
  const fs::path queue = lone_instance(named) / Shelf::kQueue;
  return fs::is_directory(queue, error) ? queue : named;
}

std::vector<fs::path> input_files(const fs::path& named) {
  std::error_code error;
  if (fs::is_regular_file(named, error)) return {named};
  std::vector<fs::path> files;
  if (fs::is_directory(named, error)) files = files_below(input_folder(named));
  if (!files.empty()) return files;
  throw UserError{{.problem = "There are no inputs in " + quote(named.string()) + ".",
                   .cause = fs::exists(named, error) ? "It holds no files." : "It does not exist.",
                   .remedy = "Give -i a folder with at least one input for the target."}};
}

Bytes read_input(int fd, const std::string& name) {
  Bytes input(wire::kMaxInputSize + 1);
  std::size_t size = 0;
  for (ssize_t count = 1; count > 0 && size < input.size(); size += static_cast<std::size_t>(count)) {
    count =
        check(retry_on_signal([&] { return ::read(fd, &input[size], input.size() - size); }), "read " + name);
  }
  if (size > wire::kMaxInputSize) {
    throw UserError{{.problem = "Cannot use " + name + ".",
                     .cause = "It is larger than 1 MiB, the limit for an input.",
                     .remedy = "Shorten it, for example with 'head -c 1M'."}};
  }
  input.resize(size);
  return input;
}

Bytes read_input(const fs::path& file) {
  return with_stored_options(file, read_input(open_file(file, O_RDONLY).get(), quote(file.string())));
}

void write_output(const fs::path& file, ByteView bytes) {
  if (file == "-") return write_all(STDOUT_FILENO, bytes, "standard output");
  // Renaming would replace a device, a pipe or a link, and not write to it.
  std::error_code error;
  const fs::file_status status = fs::symlink_status(file, error);
  if (!fs::exists(status) || fs::is_regular_file(status)) return write_file_atomically(file, bytes);
  write_all(open_file(file, O_WRONLY | O_CREAT | O_TRUNC).get(), bytes, file);
}

}  // namespace beagle
