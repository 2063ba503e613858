#pragma once

// What the pass says about the code behind each counter. It is text, in a section that is never loaded, so
// it costs a run nothing. The linker joins the units. Each line is a record:
//
//   unit VERSION ID EDGES       starts a translation unit, as in wire::Module
//   file PATH
//   scope FILE LINE NAME        a function of the source, which may have been inlined anywhere
//   function SCOPE NAME         a function of the program; its blocks follow, the entry first
//   block COUNTER               the counter's index in the unit, plus 1; 0 if the block has none
//   lines SCOPE LINE ...        the block's
//   calls NAME
//   next BLOCK ...              its successors
//   branch SCOPE LINE           where it chooses among them
//   invoke                      it ends in a call, and its second successor is for exceptions
//   comparison ID SCOPE LINE    where the comparison is that the log knows by ID
//
// Numbers are decimal. Files and scopes count from 0 within their unit, and blocks within their function.
// Line 0 is unknown. A reader skips records that it does not know, and units of another version.
namespace beagle::wire {

inline constexpr unsigned kSourceMapVersion = 1;
inline constexpr const char* kSourceMapSection = ".beagle.sources";

}  // namespace beagle::wire
