// Reads the headers of a tar file. libarchive's other formats would hide the effect of this one's checksum.

#include <archive.h>
#include <archive_entry.h>
#include <stdio.h>

int main(int argc, char** argv) {
  struct archive* const reader = archive_read_new();
  if (argc != 2 || reader == NULL || archive_read_support_format_tar(reader) != ARCHIVE_OK) return 2;
  if (archive_read_open_filename(reader, argv[1], 10240) == ARCHIVE_OK) {
    struct archive_entry* entry = NULL;
    for (int status = 0;
         (status = archive_read_next_header(reader, &entry)) == ARCHIVE_OK || status == ARCHIVE_WARN;)
      puts(archive_entry_strmode(entry));
  }
  return archive_read_free(reader) != ARCHIVE_OK;
}
