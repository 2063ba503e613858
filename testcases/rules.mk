.PHONY: demo demo-programs
demo-programs: $(BIN)/afl-fuzz $(BIN)/afl-cc \
  $(addprefix $(SUPPORT)/,beagle-pass.so beagle-rt.o libbeagle-callbacks.a beagle-stack.so)

demo:
	@$(INSTALL_PACKAGES) build
	@$(MAKE) $(ON_ALL_CORES) demo-programs
	@scripts/demo.sh $(BUILD)
