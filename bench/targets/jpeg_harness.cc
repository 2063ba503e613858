// libjpeg's decoder.

#include <csetjmp>
#include <cstdint>
#include <cstdio>

// This header needs FILE and size_t declared first.
#include <jpeglib.h>

namespace {

/// A header can claim 65,500 pixels a side; decoding that would time the decoder, not the fuzzer.
constexpr std::uint64_t kMaxPixels = 1 << 16;

std::jmp_buf on_error;

void decode(jpeg_decompress_struct& decoder) {
  jpeg_read_header(&decoder, TRUE);
  if (std::uint64_t{decoder.image_width} * decoder.image_height > kMaxPixels) return;
  jpeg_start_decompress(&decoder);
  const JDIMENSION row_size = decoder.output_width * static_cast<JDIMENSION>(decoder.output_components);
  JSAMPARRAY row =
      decoder.mem->alloc_sarray(reinterpret_cast<j_common_ptr>(&decoder), JPOOL_IMAGE, row_size, 1);
  while (decoder.output_scanline < decoder.output_height) jpeg_read_scanlines(&decoder, row, 1);
  jpeg_finish_decompress(&decoder);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  jpeg_error_mgr errors;
  jpeg_decompress_struct decoder;
  decoder.err = jpeg_std_error(&errors);
  errors.error_exit = [](j_common_ptr) { std::longjmp(on_error, 1); };
  errors.output_message = [](j_common_ptr) {};
  jpeg_create_decompress(&decoder);
  if (setjmp(on_error) == 0) {
    jpeg_mem_src(&decoder, data, size);
    decode(decoder);
  }
  jpeg_destroy_decompress(&decoder);
  return 0;
}
