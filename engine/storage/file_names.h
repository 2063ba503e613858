#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// AFL's names for saved inputs, such as "id:000012,src:000003,op:havoc,rep:4,+cov". They hold no time, so
// two equal campaigns write equal folders.
namespace beagle {

/// In the name of a queue entry whose run left blocks unfreed.
inline constexpr std::string_view kUnfreedLabel = ",label:unfreed";

/// How an input was made.
struct Origin {
  /// As in Operation.
  std::string_view operation = "calibrate";
  std::uint32_t parent = 0;
  std::optional<std::uint32_t> partner{};
  /// The depth of a havoc stack.
  std::optional<std::uint32_t> depth{};
  /// Where a deterministic stage changed it, and by or to what.
  std::optional<std::uint32_t> position{};
  std::optional<std::int32_t> value{};
  bool big_endian = false;
  /// Who it was imported from; `parent` is then its id there. The text must outlive the campaign's findings.
  std::string_view peer{};
  /// The hash of the path that it is known to take in a fresh process.
  std::optional<std::uint32_t> confirmed_path{};
};

/// "id:000012".
[[nodiscard]] std::string id_field(std::uint32_t id);
/// "src:000003,op:havoc,rep:4", or "sync:PEER,src:000003".
[[nodiscard]] std::string origin_fields(const Origin& origin);
/// "orig:NAME" for a seed's file name, shortened to fit and without control characters.
[[nodiscard]] std::string seed_field(std::string_view file_name);
/// "build:address+undefined", for an input whose fault that checking build shows.
[[nodiscard]] std::string build_field(std::string_view build);
/// The build in such a name; empty if there is none.
[[nodiscard]] std::string parse_build(std::string_view name);

/// What a name in an output folder tells.
struct ParsedName {
  std::uint32_t id = 0;
  std::optional<std::uint32_t> parent{};
  /// seed_field(), or empty for a find.
  std::string seed{};
  bool new_edge = false;
  /// For an import: where it came from, and its id there.
  std::string peer{};
  std::uint32_t source = 0;
};

/// The id alone, at less cost.
[[nodiscard]] std::optional<std::uint32_t> parse_id(std::string_view name);

/// Nothing unless `name` starts with an id. Reads AFL's and AFL++'s names too.
[[nodiscard]] std::optional<ParsedName> parse_name(std::string_view name);

}  // namespace beagle
