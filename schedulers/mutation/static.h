#pragma once

#include <filesystem>

#include "schedulers/mutation/weighted.h"

namespace beagle {

/// The DARWIN paper's AFL-S: fixed weights from a file, with an operator's name and weight on each line.
class StaticScheduler final : public WeightedScheduler {
 public:
  /// Throws a UserError if the file cannot be read or understood.
  explicit StaticScheduler(std::filesystem::path file);

  [[nodiscard]] std::string name() const override;

  /// Throws a UserError if the file names an operator that is not among `operators`.
  void init(std::span<const std::string_view> operators, OperatorSet usable, Rng& rng) override;

 private:
  struct Entry {
    std::string name;
    double weight;
    std::size_t line;
  };

  void parse_line(std::string_view text, std::size_t line);
  [[nodiscard]] UserError line_error(std::size_t line, const std::string& problem, std::string remedy) const;

  std::filesystem::path file_;
  std::vector<Entry> entries_;
};

}  // namespace beagle
