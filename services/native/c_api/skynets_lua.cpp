// The functions that Skynet has added to its Lua, as far as its luaclib/skynet.so names them. That one file holds both
// modules that work here, such as the MongoDB driver, and the shared tables, which need Skynet's own VM. It loads only
// if every name is there, whichever module is wanted.
#include <lua.hpp>

namespace {

void refuse_sharing(lua_State* L, const char* function) {
    luaL_error(L, "%s works only in Skynet's own Lua: share the table with skynet.sharetable", function);
}

}  // namespace

extern "C" {

/// Loads a file without the code cache.
int luaL_loadfilex_(lua_State* L, const char* path, const char* mode) { return luaL_loadfilex(L, path, mode); }

void lua_clonetable(lua_State* L, const void* /*table*/) { refuse_sharing(L, __func__); }
void lua_sharefunction(lua_State* L, int /*index*/) { refuse_sharing(L, __func__); }
void lua_sharestring(lua_State* L, int /*index*/) { refuse_sharing(L, __func__); }

}  // extern "C"
