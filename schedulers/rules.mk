# `make bench-schedulers` measures what the schedulers cost; docs/schedulers.md has the figures.

$(BUILD)/bench/scheduler_scale: $(OBJ)/bench/scheduler_scale.o $(LIBRARY)
	$(link)

.PHONY: bench-schedulers
bench-schedulers: $(BUILD)/bench/scheduler_scale
	@$< --max
