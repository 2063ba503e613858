#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/// The whole of afl-fuzz. Gives its exit status: 0 after an orderly stop, 1 after an error.
int beagle_fuzz_command(int argc, char** argv);

#ifdef __cplusplus
}
#endif
