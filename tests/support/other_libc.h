#pragma once

#include <string>
#include <vector>

#include "tests/support/commands.h"

namespace beagle::test {

/// The C library of another Debian release, which is fetched into the build folder at its first use.
struct OtherLibc {
  explicit OtherLibc(const std::string& suite) {
    const std::filesystem::path cache =
        std::filesystem::path{tool("afl-cc")}.parent_path().parent_path() / "libc";
    const Finished unpacked = run({{source_path("scripts/unpack-libc.sh"), suite, cache}});
    if (unpacked.status != 0) {
      problem = "No libc of Debian " + suite + ". " + unpacked.err;
      return;
    }
    const std::string folder = unpacked.out.substr(0, unpacked.out.find('\n'));
    link_flag =
        "-Wl,--dynamic-linker=" + folder + "/ld-linux-x86-64.so.2,--disable-new-dtags,-rpath," + folder;
  }

  /// Empty if it could be had.
  std::string problem;
  /// Makes a program load it.
  std::string link_flag;
};

}  // namespace beagle::test
