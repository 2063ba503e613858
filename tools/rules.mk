# Not from the whole library, so that `make demo` need not compile the other commands.
$(BIN)/afl-fuzz: $(OBJ)/afl-fuzz.o \
  $(call folders,$(call sources,base darwin schedulers engine tools/cli tools/fuzz tools/triage))
	$(link)

# tools/NAME/main.cc becomes afl-NAME, except the one that goes inside harnesses.
TOOL_COMMANDS := $(patsubst tools/%/main.cc,$(BIN)/afl-%,$(filter-out tools/libfuzzer/%,$(wildcard tools/*/main.cc)))
$(TOOL_COMMANDS): LOCAL_LIBS += -pthread
$(TOOL_COMMANDS): $(BIN)/afl-%: $(OBJ)/tools/%/main.o $(LIBRARY)
	$(link)

PRODUCTS += $(BIN)/afl-fuzz $(TOOL_COMMANDS)
