// The engine's file, with the top bit of each byte flipped. It holds the names of every sanitizer and fuzzer,
// and Beagle and others judge a program by the names that they find in it.

  .section .beagle.engine, "a"
  .globl __beagle_engine, __beagle_engine_end
  .hidden __beagle_engine, __beagle_engine_end
__beagle_engine:
  .incbin IMAGE
__beagle_engine_end:

  .section .note.GNU-stack, "", @progbits
