#include "engine/storage/file_names.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/text.h"

namespace beagle {
namespace {

/// With the id before it, within the 255 bytes that file systems allow.
constexpr std::size_t kMaxSeedName = 230;
constexpr std::string_view kSeedKey = ",orig:";
constexpr std::string_view kPeerKey = ",sync:";
constexpr std::string_view kBuildKey = ",build:";

std::optional<std::uint32_t> number_after(std::string_view name, std::string_view key) {
  const std::size_t at = name.find(key);
  if (at == std::string_view::npos) return std::nullopt;
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(name.data() + at + key.size(), name.data() + name.size(), number);
  if (error != std::errc{}) return std::nullopt;
  return number;
}

}  // namespace

std::string id_field(std::uint32_t id) { return format("id:%06u", id); }

std::string origin_fields(const Origin& origin) {
  std::string fields = format("src:%06u", origin.parent);
  if (!origin.peer.empty()) return "sync:" + std::string{origin.peer} + "," + fields;
  if (origin.partner) fields += format("+%06u", *origin.partner);
  fields += ",op:";
  fields += origin.operation;
  if (origin.depth) fields += format(",rep:%u", *origin.depth);
  if (origin.position) fields += format(",pos:%u", *origin.position);
  if (origin.value) fields += format(",val:%s%+d", origin.big_endian ? "be:" : "", *origin.value);
  return fields;
}

std::string seed_field(std::string_view file_name) {
  if (const std::size_t at = file_name.rfind(kSeedKey); at != std::string_view::npos) {
    file_name.remove_prefix(at + kSeedKey.size());
  }
  std::size_t size = std::min(file_name.size(), kMaxSeedName);
  // Cut between the characters of UTF-8, not inside one.
  while (size > 0 && size < file_name.size() && (file_name[size] & 0xc0) == 0x80) --size;
  std::string name{file_name.substr(0, size)};
  std::replace_if(
      name.begin(), name.end(), [](unsigned char c) { return c < ' ' || c == 0x7f; }, '_');
  return "orig:" + name;
}

std::string build_field(std::string_view build) { return std::string{kBuildKey.substr(1)}.append(build); }

std::string parse_build(std::string_view name) {
  const std::size_t at = name.find(kBuildKey);
  if (at == std::string_view::npos) return {};
  name.remove_prefix(at + kBuildKey.size());
  return std::string{name.substr(0, name.find(','))};
}

std::optional<std::uint32_t> parse_id(std::string_view name) {
  return name.starts_with("id:") ? number_after(name, "id:") : std::nullopt;
}

std::optional<ParsedName> parse_name(std::string_view name) {
  const std::optional<std::uint32_t> id = parse_id(name);
  if (!id) return std::nullopt;
  if (name.find(kSeedKey) != std::string_view::npos) return ParsedName{.id = *id, .seed = seed_field(name)};
  ParsedName parsed{.id = *id, .parent = number_after(name, ",src:"), .new_edge = name.ends_with(",+cov")};
  if (const std::size_t at = name.find(kPeerKey); at != std::string_view::npos) {
    name.remove_prefix(at + kPeerKey.size());
    parsed.peer = name.substr(0, name.find(','));
    parsed.source = std::exchange(parsed.parent, std::nullopt).value_or(0);
  }
  return parsed;
}

}  // namespace beagle
