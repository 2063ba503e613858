#pragma once

#include "engine/mutation/mutant.h"

// The havoc operators that leave words whole and brackets balanced. Each keeps the contract of
// Operator::apply.
namespace beagle {

/// Words come from the program, the donor and the dictionaries.
bool replace_word(Mutant& m);
/// With a separator that the donor uses.
bool insert_word(Mutant& m);

/// A phrase is a few words and signs in a row. New ones come from the donor.
bool replace_phrase(Mutant& m);
bool insert_phrase(Mutant& m);
bool delete_phrase(Mutant& m);

/// A group is in brackets or quotes. One of the donor's takes the place of a group, or of a word.
bool replace_group(Mutant& m);
/// Puts a group, and the word before it, in the place of something inside it.
bool nest_group(Mutant& m);

bool insert_line(Mutant& m);
/// Fills the gaps of one of the vocabulary's fragments, and puts it on a line or in the place of a word.
bool insert_fragment(Mutant& m);

}  // namespace beagle
