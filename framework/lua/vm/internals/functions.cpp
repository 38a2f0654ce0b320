#include "framework/lua/vm/internals/functions.h"

#include "framework/lua/vm/internals/holds.h"
#include "framework/lua/vm/internals/lua_headers.h"

namespace skyloom::lua {

void push_chunk(lua_State* L, const RegionPtr& code) {
    Proto* prototype = gco2p(code->root());
    luaC_checkGC(L);
    LClosure* closure = luaF_newLclosure(L, prototype->sizeupvalues);
    setclLvalue2s(L, L->top.p, closure);
    api_incr_top(L);
    luaF_initupvals(L, closure);
    // No collection may come between these two.
    Holds::of(L).add(code);
    closure->p = prototype;
    if (closure->nupvalues == 0) return;
    lua_pushglobaltable(L);
    lua_setupvalue(L, -2, 1);
}

void* prototype_of(lua_State* L, int index) { return getproto(value_at(L, index)); }

bool results_are_ignored(lua_State* L) { return L->ci->nresults == 0; }

}  // namespace skyloom::lua
