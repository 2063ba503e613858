# `make` builds the commands into build/bin and installs nothing. README.md lists the other targets.
# Each folder with rules of its own keeps them in a rules.mk.

BUILD ?= build
LLVM_CONFIG ?= llvm-config
LLVM_BIN := $(shell $(LLVM_CONFIG) --bindir 2>/dev/null)
ifeq ($(origin CC),default)
CC := $(LLVM_BIN)/clang
endif
ifeq ($(origin CXX),default)
CXX := $(LLVM_BIN)/clang++
endif

CXXFLAGS ?= -O2 -g1
CFLAGS ?= -O2 -g1
WARNINGS := -Wall -Wextra -Wconversion $(if $(WERROR),-Werror)
# For checking Beagle itself: see test-sanitized and fuzz-parsers.
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
COMMON_FLAGS := -I. -MMD -MP -fPIC $(WARNINGS)
COMPILE_CXX = $(LAUNCHER) $(CXX) -std=c++20 $(COMMON_FLAGS)

# The folder of llvm_mode/runtime/arch for the processor that CXX compiles for.
ARCH := $(if $(filter x86_64-%,$(shell $(CXX) -dumpmachine 2>/dev/null)),x86_64,portable)

BIN := $(BUILD)/bin
# Commands find the pass and the runtime at ../lib/beagle from themselves.
SUPPORT := $(BUILD)/lib/beagle
OBJ := $(BUILD)/obj

sources = $(sort $(shell find $(1) -name '*.cc' 2>/dev/null))
objects = $(patsubst %.cc,$(OBJ)/%.o,$(1))
# One object for each folder of these sources, without its main.cc.
folders = $(addprefix $(OBJ)/,$(addsuffix folder.o,$(sort $(dir $(filter-out %/main.cc,$(1))))))

# Checked only when something must be compiled, since `make demo` and `make test` install LLVM first.
need_llvm = $(if $(LLVM_BIN),,$(error Cannot run '$(LLVM_CONFIG)'. Install clang, llvm and llvm-dev \
  ('make demo' does), or set LLVM_CONFIG))

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all always clean

$(OBJ)/%.o: %.cc
	@mkdir -p $(@D)
	@echo "  CXX  $<"$(need_llvm)
	@$(COMPILE_CXX) $(CXXFLAGS) $(LOCAL_FLAGS) $(PRECOMPILED) -c $< -o $@

# Compiled together, a folder's sources instantiate and optimise the library's templates once, which halves the
# compiler's time. Their private names must differ.
$(OBJ)/%/folder.o: $(OBJ)/%/folder.cc
	@echo "  CXX  $*/"$(need_llvm)
	@$(COMPILE_CXX) $(CXXFLAGS) $(LOCAL_FLAGS) $(PRECOMPILED) -c $< -o $@

# Rewritten only when it would change.
$(OBJ)/%/folder.cc: always
	@mkdir -p $(@D)
	@printf '#include "%s"\n' $(filter-out %/main.cc,$(sort $(wildcard $*/*.cc))) >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

# Parsing library headers would take half of the compiler's time. $(call precompile,HEADER,OBJECTS) does it
# once for objects that share their flags. Clang refuses the result after any change to a header in it, even one
# that make cannot see, such as a package upgrade. So clang is asked whether it is still good.
ifneq ($(findstring clang,$(notdir $(CXX))),)
define precompile
$(2): private PRECOMPILED := -include-pch $(OBJ)/$(1).pch
$(2): | $(OBJ)/$(1).pch
endef
# These folders mostly wait for processes and files, and inlining takes a quarter of the time to compile them.
COLD_FOLDERS := engine/bugs engine/parallel llvm_mode/checking tools/cli tools/fuzz tools/libfuzzer tools/triage
$(COLD_FOLDERS:%=$(OBJ)/%/folder.o): private LOCAL_FLAGS += -mllvm -inline-threshold=25 -mllvm -inlinehint-threshold=25
endif

$(OBJ)/%.h.pch: %.h always
	@mkdir -p $(@D)$(need_llvm)
	@$(COMPILE_CXX) $(CXXFLAGS) $(LOCAL_FLAGS) -MF /dev/null -include-pch $@ -Xclang -fmodules-validate-system-headers \
	  -fsyntax-only -x c++ /dev/null 2>/dev/null || \
	  $(COMPILE_CXX) $(CXXFLAGS) $(LOCAL_FLAGS) -MF /dev/null -fpch-instantiate-templates -x c++-header $< -o $@

$(OBJ)/%.o: %.c
	@mkdir -p $(@D)
	@echo "  CC   $<"$(need_llvm)
	@$(LAUNCHER) $(CC) -std=c11 $(COMMON_FLAGS) $(CFLAGS) -c $< -o $@

define link
@mkdir -p $(@D)
@echo "  LINK $@"
@$(CXX) $(CXXFLAGS) $(LDFLAGS) $(filter %.o %.a,$^) $(LOCAL_LIBS) -ldl -o $@
endef

define archive
@mkdir -p $(@D)
@rm -f $@
@$(AR) qcs $@ $^
endef

# Everything that runs outside a target, except the commands' main functions.
LIBRARY := $(OBJ)/libbeagle.a
LIBRARY_SOURCES := $(call sources,base darwin schedulers engine tools)
$(LIBRARY): $(call folders,$(LIBRARY_SOURCES))
	$(archive)
HOST_SOURCES := $(LIBRARY_SOURCES) $(wildcard llvm_mode/wrapper/*.cc llvm_mode/checking/*.cc)
$(eval $(call precompile,base/precompiled.h,$(call objects,$(HOST_SOURCES)) $(call folders,$(HOST_SOURCES))))

# Each rules.mk adds what `make` should build to PRODUCTS.
PRODUCTS :=
include $(filter-out tests/%,$(wildcard */rules.mk llvm_mode/*/rules.mk bench/*/rules.mk)) tests/rules.mk

all: $(PRODUCTS)

clean:
	rm -rf $(BUILD)

-include $(shell find $(OBJ) -name '*.d' 2>/dev/null)
