#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"

// Saved state: numbers as they lie in (little-endian) memory, and lists behind a 64-bit count. Structs go
// field by field, so that padding and layout never reach a file. Whoever owns the file versions it.
namespace beagle {

template <typename T>
concept StateNumber = std::is_arithmetic_v<T> && !std::is_same_v<T, bool>;

class StateWriter {
 public:
  template <StateNumber T>
  void put(T value) {
    append(&value, sizeof value);
  }
  template <StateNumber T>
  void put_list(const std::vector<T>& values) {
    put<std::uint64_t>(values.size());
    append(values.data(), values.size() * sizeof(T));
  }
  void put_flag(bool flag) { put<std::uint8_t>(flag ? 1 : 0); }
  void put_text(std::string_view text) {
    put<std::uint64_t>(text.size());
    append(text.data(), text.size());
  }

  [[nodiscard]] const Bytes& bytes() const { return bytes_; }

 private:
  void append(const void* data, std::size_t size) {
    const auto* first = static_cast<const std::uint8_t*>(data);
    bytes_.insert(bytes_.end(), first, first + size);
  }

  Bytes bytes_;
};

/// Reads what a StateWriter wrote, in the same order. Throws a UserError if the bytes run out.
class StateReader {
 public:
  /// `bytes` must outlive the reader.
  explicit StateReader(ByteView bytes) : rest_{bytes} {}

  template <StateNumber T>
  [[nodiscard]] T get() {
    T value;
    std::memcpy(&value, take(1, sizeof value).data(), sizeof value);
    return value;
  }
  template <StateNumber T>
  void get(T& value) {
    value = get<T>();
  }
  template <StateNumber T>
  [[nodiscard]] std::vector<T> get_list() {
    const ByteView bytes = take(get<std::uint64_t>(), sizeof(T));
    std::vector<T> values(bytes.size() / sizeof(T));
    if (!bytes.empty()) std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }
  [[nodiscard]] bool get_flag() { return get<std::uint8_t>() != 0; }
  [[nodiscard]] std::string get_text() { return std::string{as_text(take(get<std::uint64_t>(), 1))}; }

  [[nodiscard]] bool at_end() const { return rest_.empty(); }

  /// For a loader's own checks on what it read.
  static void require(bool sound) {
    if (sound) return;
    throw UserError{{.problem = "The saved state is damaged.",
                     .cause = "Its file was cut short or changed.",
                     .remedy = "Delete that file; the queue and the findings do not depend on it."}};
  }

 private:
  ByteView take(std::uint64_t count, std::size_t width) {
    require(count <= rest_.size() / width);
    const ByteView taken = rest_.first(count * width);
    rest_ = rest_.subspan(taken.size());
    return taken;
  }

  ByteView rest_;
};

/// With FieldReader, lets a struct list its saved numbers and flags once, for both directions.
struct FieldWriter {
  StateWriter& out;

  void operator()(const auto&... fields) const { (write(fields), ...); }
  void write(bool flag) const { out.put_flag(flag); }
  void write(StateNumber auto number) const { out.put(number); }
};

struct FieldReader {
  StateReader& in;

  void operator()(auto&... fields) const { (read(fields), ...); }
  void read(bool& flag) const { flag = in.get_flag(); }
  void read(StateNumber auto& number) const { in.get(number); }
};

}  // namespace beagle
