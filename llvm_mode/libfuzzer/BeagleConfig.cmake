# find_package(Beagle) gives two targets:
#
#   Beagle::Fuzzer    for a harness, in the place of -fsanitize=fuzzer
#   Beagle::Coverage  for the libraries that it tests, in the place of -fsanitize=fuzzer-no-link

set(Beagle_VERSION @VERSION@)
if(TARGET Beagle::Fuzzer)
  return()
endif()

add_library(Beagle::Coverage INTERFACE IMPORTED)
set_target_properties(Beagle::Coverage PROPERTIES INTERFACE_COMPILE_OPTIONS -fsanitize=fuzzer-no-link)

get_filename_component(_beagle_archive "${CMAKE_CURRENT_LIST_DIR}/../../beagle/libBeagleFuzzer.a" ABSOLUTE)
add_library(Beagle::Fuzzer STATIC IMPORTED)
set_target_properties(Beagle::Fuzzer PROPERTIES
  IMPORTED_LOCATION "${_beagle_archive}"
  INTERFACE_LINK_LIBRARIES "Beagle::Coverage;stdc++;m;pthread;dl")
unset(_beagle_archive)
