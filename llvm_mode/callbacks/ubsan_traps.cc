// Stands in for UndefinedBehaviorSanitizer's runtime where that cannot be linked. A fault is then a trap.

#define BEAGLE_TRAP(name) \
  extern "C" [[gnu::weak]] void __ubsan_handle_##name() { __builtin_trap(); }

BEAGLE_TRAP(add_overflow_abort)
BEAGLE_TRAP(sub_overflow_abort)
BEAGLE_TRAP(mul_overflow_abort)
BEAGLE_TRAP(negate_overflow_abort)
BEAGLE_TRAP(divrem_overflow_abort)
BEAGLE_TRAP(shift_out_of_bounds_abort)
BEAGLE_TRAP(out_of_bounds_abort)
BEAGLE_TRAP(type_mismatch_v1_abort)
BEAGLE_TRAP(alignment_assumption_abort)
BEAGLE_TRAP(vla_bound_not_positive_abort)
BEAGLE_TRAP(float_cast_overflow_abort)
BEAGLE_TRAP(load_invalid_value_abort)
BEAGLE_TRAP(invalid_builtin_abort)
BEAGLE_TRAP(nonnull_arg_abort)
BEAGLE_TRAP(nonnull_return_v1_abort)
BEAGLE_TRAP(pointer_overflow_abort)
BEAGLE_TRAP(builtin_unreachable)
BEAGLE_TRAP(missing_return)
