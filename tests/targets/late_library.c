// For dlopen().
static volatile int calls;

int library_function(int value) {
  if (value == 0) ++calls;
  return calls;
}
