// Mini-XML: reads a document, as words and as whole text, and writes it out again.

#include <mxml.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static void ignore_error(const char* message) { (void)message; }

static void read_and_write(const char* text, mxml_load_cb_t value_type) {
  mxml_node_t* document = mxmlLoadString(NULL, text, value_type);
  if (document == NULL) return;
  free(mxmlSaveAllocString(document, MXML_NO_CALLBACK));
  mxmlDelete(document);
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  char* text = malloc(size + 1);
  if (text == NULL) return 0;
  memcpy(text, data, size);
  text[size] = '\0';
  mxmlSetErrorCallback(ignore_error);
  read_and_write(text, MXML_TEXT_CALLBACK);
  read_and_write(text, MXML_OPAQUE_CALLBACK);
  free(text);
  return 0;
}
