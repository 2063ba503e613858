$(BIN)/afl-fuzz: $(OBJ)/afl-fuzz.o $(LIBRARY)
	$(link)

# tools/NAME/main.cc becomes afl-NAME.
TOOL_COMMANDS := $(patsubst tools/%/main.cc,$(BIN)/afl-%,$(wildcard tools/*/main.cc))
$(TOOL_COMMANDS): LOCAL_LIBS += -pthread
$(TOOL_COMMANDS): $(BIN)/afl-%: $(OBJ)/tools/%/main.o $(LIBRARY)
	$(link)

PRODUCTS += $(BIN)/afl-fuzz $(TOOL_COMMANDS)
