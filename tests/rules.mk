# One test program per folder: tests/NAME/*.cc becomes build/tests/NAME. tests/targets holds the programs
# that the tests compile and fuzz, and tests/support what the test programs share.

TEST_SUITES := $(filter-out support targets,$(patsubst tests/%/,%,$(sort $(dir $(wildcard tests/*/*.cc)))))
TEST_PROGRAMS := $(addprefix $(BUILD)/tests/,$(TEST_SUITES))
TEST_SUPPORT := $(OBJ)/tests/libsupport.a

# Test code is mostly GoogleTest's templates: optimising it costs more time than it saves.
$(OBJ)/tests/%: private LOCAL_FLAGS += -O0 -g0
$(eval $(call precompile,tests/support/precompiled.h,$(call objects,$(call sources,tests))))

$(TEST_SUPPORT): $(call objects,$(call sources,tests/support))
	$(archive)

define test_program
$(BUILD)/tests/$(1): LOCAL_LIBS += -lgmock -lgtest_main -lgtest -pthread
$(BUILD)/tests/$(1): $(call objects,$(wildcard tests/$(1)/*.cc)) $(TEST_SUPPORT) $(LIBRARY)
	$$(link)
endef
$(foreach suite,$(TEST_SUITES),$(eval $(call test_program,$(suite))))

.PHONY: test-programs
test-programs: all $(TEST_PROGRAMS)

# A second make does the building, since this one looked for the compiler before it was installed. It uses
# every core unless the user chose a number.
INSTALL_PACKAGES = LLVM_CONFIG='$(LLVM_CONFIG)' scripts/install-packages.sh
ON_ALL_CORES = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: test
test:
	@$(INSTALL_PACKAGES) build test
	@$(MAKE) $(ON_ALL_CORES) test-programs
	@scripts/run-tests.sh $(TEST_PROGRAMS)

# On real Slurm, which needs root and namespaces, and so is no part of `make test`.
.PHONY: test-cluster
test-cluster:
	@$(INSTALL_PACKAGES) build cluster
	@$(MAKE) $(ON_ALL_CORES) all
	@tests/cluster/private-slurm.sh "$(CURDIR)/tests/cluster/scenarios.sh" "$(abspath $(BIN))"

# It builds everything a second time, and so is no part of `make test` either.
CROSS := --target=aarch64-linux-gnu
.PHONY: test-aarch64
test-aarch64:
	@$(INSTALL_PACKAGES) build test cross
	@$(MAKE) $(ON_ALL_CORES) all
	@$(MAKE) $(ON_ALL_CORES) all BUILD=$(BUILD)/aarch64 CC='$(CC) $(CROSS)' CXX='$(CXX) $(CROSS)' CXXFLAGS=-O0 \
	  LD=aarch64-linux-gnu-ld
	@tests/aarch64/check.sh $(BUILD) $(BUILD)/aarch64

# The same tests, on commands and test programs built with sanitizers.
# The pass is left out, since clang could not load it.
$(OBJ)/llvm_mode/pass/%: private LOCAL_FLAGS += -fno-sanitize=all
$(SUPPORT)/beagle-pass.so: LOCAL_LIBS += -fno-sanitize=all
.PHONY: test-sanitized
test-sanitized:
	@$(MAKE) --no-print-directory test BUILD=$(BUILD)/sanitized CXXFLAGS='-O1 -g1 $(SANITIZERS)'
