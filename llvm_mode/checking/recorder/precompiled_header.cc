#include "llvm_mode/checking/recorder/precompiled_header.h"

#include <llvm/Bitstream/BitstreamReader.h>
#include <llvm/Support/MemoryBuffer.h>

namespace beagle::checking {
namespace {

// From clang's ASTBitCodes.h, which is in a package that Beagle does not need otherwise.
constexpr unsigned kControlBlock = 15;
constexpr unsigned kInputFilesBlock = 16;

bool failed(llvm::Error error) { return llvm::errorToBool(std::move(error)); }

/// Reads the rest of a block, and gives the texts of its records.
std::vector<std::string> read_block(llvm::BitstreamCursor& cursor, HeaderOrigin& origin) {
  std::vector<std::string> texts;
  for (;;) {
    llvm::Expected<llvm::BitstreamEntry> entry = cursor.advance();
    if (failed(entry.takeError())) return texts;
    if (entry->Kind == llvm::BitstreamEntry::Record) {
      llvm::SmallVector<std::uint64_t> numbers;
      llvm::StringRef text;
      if (failed(cursor.readRecord(entry->ID, numbers, &text).takeError())) return texts;
      if (!text.empty()) texts.push_back(text.str());
      continue;
    }
    if (entry->Kind != llvm::BitstreamEntry::SubBlock) return texts;
    const bool wanted = entry->ID == kControlBlock || entry->ID == kInputFilesBlock;
    if (failed(wanted ? cursor.EnterSubBlock(entry->ID) : cursor.SkipBlock())) return texts;
    if (entry->ID == kControlBlock) return read_block(cursor, origin);
    if (entry->ID == kInputFilesBlock) origin.inputs = read_block(cursor, origin);
  }
}

}  // namespace

HeaderOrigin origin_of(const std::string& precompiled) {
  const auto file = llvm::MemoryBuffer::getFile(precompiled);
  if (!file || (*file)->getBuffer().take_front(4) != "CPCH") return {};
  llvm::BitstreamCursor cursor{(*file)->getBuffer().drop_front(4)};
  HeaderOrigin origin;
  // The header is the one input that the control block names too. The number of its record varies.
  for (const std::string& text : read_block(cursor, origin)) {
    if (llvm::is_contained(origin.inputs, text)) origin.header = text;
  }
  return origin;
}

}  // namespace beagle::checking
