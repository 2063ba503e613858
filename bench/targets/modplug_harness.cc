// libmodplug: loads a piece of music in any of its formats, and plays the start.

#include <libmodplug/modplug.h>

#include <cstdint>
#include <cstdlib>

namespace {

// Otherwise the ABC loader picks one of a file's tunes by the clock, and a finding may not repeat.
[[maybe_unused]] const int first_tune_only = setenv("MMABC_NO_RANDOM_PICK", "1", 1);

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  ModPlugFile* music = ModPlug_Load(data, static_cast<int>(size));
  if (music == nullptr) return 0;
  std::int16_t sound[2048];
  ModPlug_Read(music, sound, sizeof sound);
  ModPlug_Unload(music);
  return 0;
}
