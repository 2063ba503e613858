# What goes into a checking build beside the program's own code.

CHECKS := $(OBJ)/llvm_mode/checks_runtime
# The hooks must leave by tail calls, so that a sanitizer sees the program as their caller.
$(CHECKS)/%.o: private LOCAL_FLAGS += -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-stack-protector \
  -fno-builtin -fvisibility=hidden -fno-sanitize=all -U_FORTIFY_SOURCE -O2 -foptimize-sibling-calls

$(SUPPORT)/beagle-checks.o: $(addprefix $(CHECKS)/,sites.o reports.o options.o exit_status.o)
$(SUPPORT)/beagle-checks-memory.o: $(CHECKS)/libc_writes.o
# The first definition of a function wins.
$(SUPPORT)/beagle-checks-rt.o: $(CHECKS)/no_coverage.o $(SUPPORT)/beagle-rt.o

CHECKS_PRODUCTS := $(addprefix $(SUPPORT)/,beagle-checks.o beagle-checks-memory.o beagle-checks-rt.o)
$(CHECKS_PRODUCTS):
	@mkdir -p $(@D)
	@echo "  LINK $@"
	@$(LD) -r --allow-multiple-definition $^ -o $@

PRODUCTS += $(CHECKS_PRODUCTS)
