# The unwinder is linked in, since loading one would disturb the program's heap.

STACK_PRINTER := $(call objects,llvm_mode/stack_printer/stack_printer.cc)
$(STACK_PRINTER): LOCAL_FLAGS += -fno-exceptions -fvisibility=hidden -fno-sanitize=all

$(SUPPORT)/beagle-stack.so: $(STACK_PRINTER)
	@mkdir -p $(@D)
	@echo "  LINK $@"
	@$(CC) -shared -static-libgcc -Wl,-z,now $^ -o $@

PRODUCTS += $(SUPPORT)/beagle-stack.so
