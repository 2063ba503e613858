#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace beagle {

/// A JSON value whose numbers are whole and not negative. Reading it as a type that it does not have gives
/// that type's empty value, so a reader needs no checks for members that are missing.
class Json {
 public:
  Json() = default;
  Json(bool value) : type_{Type::kBoolean}, number_{value} {}
  template <std::integral Number>
  Json(Number value) : type_{Type::kNumber}, number_{static_cast<std::uint64_t>(value)} {}
  Json(std::string value) : type_{Type::kString}, text_{std::move(value)} {}
  Json(std::string_view value) : Json{std::string{value}} {}
  Json(const char* value) : Json{std::string{value}} {}

  [[nodiscard]] static Json object(std::initializer_list<std::pair<const char*, Json>> members = {});
  [[nodiscard]] static Json array(std::vector<Json> items = {});
  template <typename Range, typename Convert>
  [[nodiscard]] static Json array(const Range& range, Convert convert) {
    Json result = array();
    for (const auto& item : range) result.push(convert(item));
    return result;
  }
  template <typename Range>
  [[nodiscard]] static Json strings(const Range& range) {
    return array(range, [](const std::string& text) { return Json{text}; });
  }

  /// Nothing unless all of `text` is one value.
  [[nodiscard]] static std::optional<Json> parse(std::string_view text);
  /// Indented, and always valid UTF-8: a byte that is not becomes the four characters \xHH.
  [[nodiscard]] std::string dump() const;

  void push(Json item) { items_.push_back(std::move(item)); }
  /// Needs a key that the object lacks.
  void add(std::string key, Json value);

  [[nodiscard]] bool null() const { return type_ == Type::kNull; }
  [[nodiscard]] std::uint64_t number() const { return number_; }
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::vector<Json>& items() const { return items_; }
  [[nodiscard]] std::vector<std::string> texts() const;
  [[nodiscard]] const Json& operator[](std::string_view key) const;

 private:
  enum class Type { kNull, kBoolean, kNumber, kString, kArray, kObject };

  void write(std::string& out, std::size_t indent) const;

  Type type_ = Type::kNull;
  std::uint64_t number_ = 0;
  std::string text_;
  std::vector<Json> items_;
  /// An object's, in step with `items_`.
  std::vector<std::string> keys_;
};

}  // namespace beagle
