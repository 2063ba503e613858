// afl-analyze: what each byte of an input means to the target, judged by changing it.

#include <algorithm>
#include <array>

#include "base/text.h"
#include "tools/cli/command.h"
#include "tools/cli/inputs.h"
#include "tools/cli/layout.h"
#include "tools/cli/probe.h"
#include "tools/cli/target_options.h"
#include "tools/cli/terminal.h"

namespace beagle {
namespace {

using Value = const OptionValue&;

struct Options {
  ProbeOptions probe;
  std::filesystem::path input;
  bool hex_offsets = false;
};

CommandTable table_for(Options& o) {
  return {
      .name = "afl-analyze",
      .synopsis = "-i FILE [OPTION]... -- TARGET [ARGUMENT]...",
      .summary =
          "Guesses the structure of an input. Each byte is changed in four ways, and neighbours that turn "
          "the "
          "target's path alike are shown as one field.",
      .groups = {{"Input",
                  {{.name = "-i",
                    .value = "FILE",
                    .help = "the input to analyse",
                    .apply = [&](Value v) { o.input = v.text(); },
                    .required = true}}},
                 probe_options(o.probe)},
      .variables =
          joined({{"AFL_ANALYZE_HEX", "", "offsets in hexadecimal", [&](Value) { o.hex_offsets = true; }}},
                 probe_variables(o.probe)),
      .example = "afl-analyze -i sample.png -- ./target @@",
  };
}

/// The path after each of a byte's four changes.
using Responses = std::array<std::uint64_t, 4>;

std::uint8_t changed(std::uint8_t byte, std::size_t way) {
  return static_cast<std::uint8_t>(std::array{byte ^ 0xff, byte ^ 0x01, byte - 0x10, byte + 0x10}[way]);
}

std::uint64_t path_of(const RunResult& result) {
  // Where a timeout cuts a run short is chance.
  const std::uint32_t hash = result.outcome == Outcome::kTimeout ? 0 : result.path_hash;
  return std::uint64_t{hash} << 8 | static_cast<std::uint8_t>(result.outcome);
}

struct Role {
  std::string_view name;
  Ink ink;
};
constexpr Role kNoEffect{"no effect", Ink::kDim};
constexpr Role kMinor{"minor", Ink::kPlain};
constexpr Role kCritical{"critical", Ink::kAccent};
constexpr Role kMagic{"magic value", Ink::kBold};
constexpr Role kLength{"length", Ink::kGood};
constexpr Role kChecksum{"checksum or magic integer", Ink::kWarning};
constexpr Role kBlock{"checksummed block", Ink::kBad};

const Role& role_of(const Responses& responses, std::uint64_t original) {
  const auto unchanged = std::count(responses.begin(), responses.end(), original);
  if (unchanged > 0) return unchanged == 4 ? kNoEffect : kMinor;
  return std::count(responses.begin(), responses.end(), responses[0]) == 4 ? kMagic : kCritical;
}

/// Tells apart the fields in which every change has one and the same effect.
const Role& role_of_fixed(ByteView field, std::size_t input_size) {
  constexpr std::size_t kShortestBlock = 32;
  if (field.size() >= kShortestBlock) return kBlock;
  if (field.size() != 2 && field.size() != 4) return kMagic;
  std::size_t big = 0;
  std::size_t little = 0;
  for (std::size_t i = 0; i < field.size(); ++i) {
    big = big << 8 | field[i];
    little |= std::size_t{field[i]} << (8 * i);
  }
  if (big != 0 && std::min(big, little) <= input_size) return kLength;
  const bool text =
      std::all_of(field.begin(), field.end(), [](std::uint8_t c) { return c >= 0x20 && c < 0x7f; });
  return text || big == 0 ? kMagic : kChecksum;
}

std::string preview(ByteView field) {
  constexpr std::size_t kWidth = 36;
  std::string text;
  for (const std::uint8_t byte : field.first(std::min(field.size(), kWidth + 1))) {
    text += byte >= 0x20 && byte < 0x7f && byte != '\\' ? std::string{static_cast<char>(byte)}
                                                        : format("\\x%02x", byte);
  }
  return clip(text, kWidth);
}

std::string field_table(const Options& o, ByteView input, const std::vector<Responses>& responses,
                        std::uint64_t original) {
  const Terminal terminal = Terminal::of(STDOUT_FILENO);
  std::string text = terminal.paint(Ink::kDim, "  offset  length  " + pad_right("role", 27) + "bytes") + "\n";
  for (std::size_t start = 0, end = 0; start < input.size(); start = end) {
    const Role* role = &role_of(responses[start], original);
    const auto continues = [&](const Responses& next) {
      return &role_of(next, original) == role && (role != &kMagic || next == responses[start]);
    };
    while (end < input.size() && continues(responses[end])) ++end;
    const ByteView field = input.subspan(start, end - start);
    if (role == &kMagic) role = &role_of_fixed(field, input.size());
    text += o.hex_offsets ? format("%8zx", start) : format("%8zu", start);
    text += format("%8zu  ", field.size()) +
            terminal.paint(role->ink, pad_right(role->name, 27) + preview(field)) + "\n";
  }
  return text;
}

int analyse(std::span<const std::string> arguments) {
  Options o;
  if (!parse_probe_command(table_for(o), arguments, o.probe)) return 0;
  o.probe.take_inputs_from(o.input);
  const Bytes test = read_input(o.input);
  const ByteView input = input_of(test);
  Probe probe{o.probe};
  // A harness's first run may include initialisation that no later one has.
  if (probe.run(test).outcome == Outcome::kTimeout) {
    throw UserError{{.problem = "The target times out on " + quote(o.input.string()) + ".",
                     .cause = "Changes cannot be judged against a run that never ends.",
                     .remedy = "Raise -t."}};
  }
  const std::uint64_t original = path_of(probe.run(test));
  std::vector<Responses> responses(input.size());
  const auto variant = [&](std::size_t index) {
    Bytes bytes = test;
    bytes[head_of(test).size() + index / 4] = changed(input[index / 4], index % 4);
    return bytes;
  };
  probe.run_all(4 * input.size(), variant, [&](std::size_t index, const RunResult& result) {
    responses[index / 4][index % 4] = path_of(result);
  });
  show(STDOUT_FILENO, field_table(o, input, responses, original));
  if (path_of(probe.run(test)) != original) {
    show(STDERR_FILENO,
         "Warning: the target's path varies by itself, so bytes seem to matter more than they do.\n");
  }
  return 0;
}

}  // namespace
}  // namespace beagle

int main(int argc, char** argv) { return beagle::run_command("afl-analyze", argc, argv, beagle::analyse); }
