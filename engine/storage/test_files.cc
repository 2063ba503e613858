#include "engine/storage/test_files.h"

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/text_file.h"
#include "base/wire/network.h"
#include "engine/storage/folder_reader.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSandboxMark = ".state/sandbox";
constexpr const char* kOptionsMark = ".state/fuzz-options";
/// Holds the name of the socket.
constexpr const char* kNetworkMark = ".state/network";

fs::path options_file(const fs::path& file) { return file.parent_path() / kOptionsFolder / file.filename(); }

bool is_there(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error);
}

bool remove_options(const fs::path& file) {
  if (::unlink(options_file(file).c_str()) != 0) return errno == ENOENT || errno == ENOTDIR;
  ::rmdir(options_file(file).parent_path().c_str());  // Only if that was the last.
  return true;
}

void write_with_folder(const fs::path& file, ByteView contents) {
  std::error_code ignored;  // Writing fails next, and names the file.
  fs::create_directory(file.parent_path(), ignored);
  write_file_atomically(file, contents);
}

}  // namespace

Bytes with_stored_options(const fs::path& file, Bytes input) {
  const fs::path stored = options_file(file);
  if (!is_there(stored)) return input;
  // UTF-16 takes twice the room.
  OptionWords words = text_lines(read_small_file(stored, std::size_t{4} * wire::kMaxHeadSize));
  std::erase(words, "");
  const Bytes head = head_for(words);
  if (options_of(head) == words) return words.empty() ? input : test_of(head, input);
  throw UserError{{.problem = "Cannot use the options in " + quote(stored.native()) + ".",
                   .cause = "They hold a NUL, or take over 4,000 bytes.",
                   .remedy = "Put one word of the command line on each line."}};
}

Bytes read_test(const fs::path& file, std::size_t limit) {
  return with_stored_options(file, read_small_file(file, limit));
}

void store_options(const fs::path& file, ByteView test) {
  const OptionWords words = options_of(test);
  if (!words.empty()) return write_with_folder(options_file(file), as_bytes(join(words, "\n") + "\n"));
  if (!remove_options(file)) throw system_failure("remove " + quote(options_file(file).native()));
}

bool remove_test(const fs::path& file) { return ::unlink(file.c_str()) == 0 && remove_options(file); }

void write_test(const fs::path& file, ByteView test) {
  store_options(file, test);
  write_file_atomically(file, input_of(test));
}

void remember_sandbox(const fs::path& folder, const TargetOptions& target) {
  if (target.sandbox) write_with_folder(folder / kSandboxMark, {});
  if (target.fuzz_options) write_with_folder(folder / kOptionsMark, {});
  if (target.network) write_with_folder(folder / kNetworkMark, as_bytes(*target.network));
}

bool recall_sandbox(const fs::path& path, TargetOptions& target) {
  if (path.empty()) return false;
  const fs::path whole = fs::absolute(path).lexically_normal();
  const fs::path named = whole.has_filename() ? whole : whole.parent_path();
  std::error_code error;
  std::vector<fs::path> folders =
      fs::is_directory(named, error) ? campaign_folders(named) : std::vector<fs::path>{};
  // The deepest input is OUT/bugs/ID/input.
  for (fs::path folder = named; const int level [[maybe_unused]] : {0, 1, 2, 3})
    folders.push_back(std::exchange(folder, folder.parent_path()));
  const auto any_has = [&](const char* mark) {
    return std::ranges::any_of(folders, [&](const fs::path& folder) { return is_there(folder / mark); });
  };
  const std::tuple before{target.sandbox, target.fuzz_options, target.network.has_value()};
  for (const fs::path& folder : folders) {
    if (target.network.value_or(wire::kFirstPort) == wire::kFirstPort && is_there(folder / kNetworkMark))
      target.network = as_text(read_small_file(folder / kNetworkMark, wire::kMaxHeadSize));
  }
  target.fuzz_options |=
      any_has(kOptionsMark) || is_there(named / kOptionsFolder) || is_there(options_file(named));
  target.sandbox |= target.fuzz_options || target.network || any_has(kSandboxMark);
  return before != std::tuple{target.sandbox, target.fuzz_options, target.network.has_value()};
}

}  // namespace beagle
