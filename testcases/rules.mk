.PHONY: demo demo-programs
demo-programs: $(BIN)/afl-fuzz $(BIN)/afl-cc \
  $(addprefix $(SUPPORT)/,beagle-pass.so beagle-rt.o libbeagle-callbacks.a beagle-stack.so \
    beagle-recorder.so beagle-size-limit.so beagle-checks.o beagle-checks-memory.o beagle-checks-rt.o)

demo:
	@$(INSTALL_PACKAGES) build checks
	@$(MAKE) $(ON_ALL_CORES) demo-programs
	@scripts/demo.sh $(BUILD)
