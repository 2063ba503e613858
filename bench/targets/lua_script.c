// Runs a Lua script with the libraries that touch nothing outside the process, and with limits on its steps
// and memory, so that an endless loop is no hang.

#include <stdlib.h>

#include "lauxlib.h"
#include "lua.h"
#include "lualib.h"

static void* allocate(void* used, void* block, size_t old_size, size_t size) {
  size_t* const total = used;
  if (block == NULL) old_size = 0;
  if (size > old_size && *total + (size - old_size) > 4U << 20) return NULL;
  *total += size - old_size;
  if (size > 0) return realloc(block, size);
  free(block);
  return NULL;
}

static void stop(lua_State* lua, lua_Debug* where) {
  (void)lua, (void)where;
  exit(1);
}

int main(int argc, char** argv) {
  static const luaL_Reg kLibraries[] = {{"_G", luaopen_base},     {"coroutine", luaopen_coroutine},
                                        {"table", luaopen_table}, {"string", luaopen_string},
                                        {"utf8", luaopen_utf8},   {"math", luaopen_math}};
  static size_t used;
  lua_State* const lua = lua_newstate(allocate, &used);
  if (argc != 2 || lua == NULL) return 2;
  for (size_t i = 0; i < sizeof kLibraries / sizeof *kLibraries; ++i) {
    luaL_requiref(lua, kLibraries[i].name, kLibraries[i].func, 1);
    lua_pop(lua, 1);
  }
  // These open files by name, or take bytecode, which Lua does not check.
  if (luaL_dostring(lua, "dofile, loadfile, load = nil; math.randomseed(1)")) return 2;
  lua_sethook(lua, stop, LUA_MASKCOUNT, 20000);
  return luaL_loadfilex(lua, argv[1], "t") != LUA_OK || lua_pcall(lua, 0, 0, 0) != LUA_OK;
}
