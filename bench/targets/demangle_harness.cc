// libiberty's C++ demangler.

#include <cstdint>
#include <cstdlib>
#include <string>

extern "C" char* cplus_demangle_v3(const char* mangled, int options);

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  constexpr int kParametersQualifiersAndTypes = 1 | 2 | 16;
  const std::string name(reinterpret_cast<const char*>(data), size);
  std::free(cplus_demangle_v3(name.c_str(), kParametersQualifiersAndTypes));
  return 0;
}
