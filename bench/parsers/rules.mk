# `make fuzz-parsers` builds Beagle's parsers with afl-c++ and two sanitizers, in a build of their own, and fuzzes
# them. ARGS are the seconds for each, and then which ones.

$(BUILD)/harness: LOCAL_LIBS += -fsanitize=fuzzer
$(BUILD)/harness: $(OBJ)/bench/parsers/harness.o $(OBJ)/libwrapper.a $(LIBRARY)
	$(link)

.PHONY: fuzz-parsers
fuzz-parsers: all
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/parsers CXX=$(BIN)/afl-c++ CXXFLAGS='-O1 $(SANITIZERS)' \
	  $(BUILD)/parsers/harness
	@bench/parsers/fuzz.sh $(BIN)/afl-fuzz $(BUILD)/parsers/harness $(ARGS)
