#include "base/text_file.h"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace beagle {
namespace {

namespace fs = std::filesystem;

void append_utf8(std::string& text, char32_t code) {
  const int continuations = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr std::array<char32_t, 4> kLead = {0x00, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(kLead[static_cast<std::size_t>(continuations)] | code >> (6 * continuations));
  for (int i = continuations - 1; i >= 0; --i) text += static_cast<char>(0x80 | (code >> (6 * i) & 0x3f));
}

std::string from_utf16(ByteView bytes, bool big_endian) {
  const auto unit = [&](std::size_t at) -> char32_t {
    return big_endian ? bytes[at] * 256U + bytes[at + 1] : bytes[at + 1] * 256U + bytes[at];
  };
  std::string text;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    char32_t code = unit(at);
    if ((code & 0xfc00) == 0xd800 && at + 3 < bytes.size() && (unit(at + 2) & 0xfc00) == 0xdc00) {
      at += 2;
      code = 0x10000 + ((code & 0x3ff) << 10) + (unit(at) & 0x3ff);
    }
    append_utf8(text, code);
  }
  return text;
}

std::string decode(ByteView bytes) {
  const std::string_view raw = as_text(bytes);
  if (raw.starts_with("\xff\xfe") || raw.starts_with("\xfe\xff")) return from_utf16(bytes, bytes[0] == 0xfe);
  // Without a mark, UTF-16 shows in the zero byte of a first character from ASCII.
  if (bytes.size() >= 2 && bytes.size() % 2 == 0 && (bytes[0] == 0) != (bytes[1] == 0)) {
    return from_utf16(bytes, bytes[0] == 0);
  }
  return std::string{raw};
}

}  // namespace

Bytes read_small_file(const fs::path& path, std::size_t limit) {
  const UniqueFd fd = open_file(path, O_RDONLY);
  Bytes bytes;
  std::array<std::uint8_t, 16384> piece;
  while (bytes.size() <= limit) {
    const ssize_t count = retry_on_signal([&] { return ::read(fd.get(), piece.data(), piece.size()); });
    if (count == 0) return bytes;
    if (const int error_number = errno; count < 0) {
      throw system_failure("read " + quote(path.native()), error_number);
    }
    bytes.insert(bytes.end(), piece.begin(), piece.begin() + count);
  }
  throw UserError{{.problem = "Cannot read " + quote(path.native()) + ".",
                   .cause = format("It is larger than the limit of %zu bytes.", limit),
                   .remedy = "Check the path, or shorten the file."}};
}

std::vector<std::string> text_lines(ByteView contents, bool lone_cr_is_text) {
  const std::string text = decode(contents);
  std::vector<std::string> lines;
  for (std::string_view rest = text; !rest.empty();) {
    // Files that were joined have a mark where each began.
    if (rest.starts_with("\xef\xbb\xbf")) rest.remove_prefix(3);
    std::size_t end = std::min(rest.find_first_of(lone_cr_is_text ? "\n" : "\r\n"), rest.size());
    if (end > 0 && rest[end - 1] == '\r') --end;
    lines.emplace_back(rest.substr(0, end));
    rest.remove_prefix(end);
    if (rest.starts_with('\r')) rest.remove_prefix(1);
    if (rest.starts_with('\n')) rest.remove_prefix(1);
  }
  return lines;
}

std::vector<fs::path> list_folder(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator entry{folder, error}; !error && entry != fs::directory_iterator{};
       entry.increment(error)) {
    paths.push_back(entry->path());
  }
  if (error) throw system_failure("read the folder " + quote(folder.native()), error.value());
  std::sort(paths.begin(), paths.end(),
            [](const fs::path& a, const fs::path& b) { return a.native() < b.native(); });
  return paths;
}

}  // namespace beagle
