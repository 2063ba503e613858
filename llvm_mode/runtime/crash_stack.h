#pragma once

namespace beagle::runtime {

/// Makes a fatal signal write the stack to the report before it ends the process. The handlers are visible to
/// the program, so this is for a run that has no other purpose.
void record_stack_on_crash();

}  // namespace beagle::runtime
