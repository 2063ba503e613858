#pragma once

#include "engine/mutation/mutant.h"

// The havoc operators that AFL does not have. Each keeps the contract of Operator::apply.
namespace beagle {

bool insert_byte(Mutant& m);
bool delete_byte(Mutant& m);
/// Mostly a few, but now and then up to HavocShape::growth().
bool append_bytes(Mutant& m);
bool swap_blocks(Mutant& m);
/// Several times in place, which makes lists longer and nesting deeper.
bool repeat_block(Mutant& m);

bool overwrite_from_donor(Mutant& m);
/// From the same offset, where a binary format has the same field.
bool align_with_donor(Mutant& m);
bool insert_from_donor(Mutant& m);

/// Changes the value of a decimal number in text.
bool change_number(Mutant& m);
bool insert_number(Mutant& m);

/// Finds one side of a logged comparison and puts the other in its place.
bool replace_operand(Mutant& m);
bool overwrite_operand(Mutant& m);
bool insert_operand(Mutant& m);

}  // namespace beagle
