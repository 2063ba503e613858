$(BIN)/afl-fuzz: $(OBJ)/afl-fuzz.o $(LIBRARY)
	$(link)

$(BIN)/afl-compare: $(OBJ)/tools/compare/main.o $(LIBRARY)
	$(link)

PRODUCTS += $(BIN)/afl-fuzz $(BIN)/afl-compare
