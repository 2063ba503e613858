#pragma once

/// In a program whose runtime gives fatal signals their default action back from the sanitizer. The fuzzer
/// can then have the sanitizer keep the program's own handlers out, at no cost to a run that crashes.
#define BEAGLE_DEFAULT_SIGNALS_SIGNATURE "##SIG_BEAGLE_DEFAULT_SIGNALS##"
