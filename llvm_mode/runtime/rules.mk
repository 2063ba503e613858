# The runtime is one relocatable object, so that no archive order can drop a part of it.

RUNTIME_SOURCES := $(sort $(wildcard llvm_mode/runtime/*.cc llvm_mode/runtime/arch/$(ARCH)/*.cc))
RUNTIME_FLAGS := -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-stack-protector -fno-builtin \
  -fvisibility=hidden -fno-sanitize=all -U_FORTIFY_SOURCE -O2

ifeq ($(ARCH),x86_64)
RUNTIME_SOURCES += $(sort $(wildcard llvm_mode/runtime/rewind/*.cc))
# A system call keeps the vector registers, so code that stands in for one must not touch them. The two
# files that need them run between inputs only.
RUNTIME_VECTOR_SOURCES := llvm_mode/runtime/batch_cursor.cc llvm_mode/runtime/rewind/page_copy.cc
$(call objects,$(filter-out $(RUNTIME_VECTOR_SOURCES),$(RUNTIME_SOURCES))): LOCAL_FLAGS += -mno-sse -mno-mmx
endif

$(call objects,$(RUNTIME_SOURCES)): LOCAL_FLAGS += $(RUNTIME_FLAGS)

$(SUPPORT)/beagle-rt.o: $(call objects,$(RUNTIME_SOURCES))
	@mkdir -p $(@D)
	@echo "  LINK $@"
	@$(LD) -r $^ -o $@

PRODUCTS += $(SUPPORT)/beagle-rt.o
