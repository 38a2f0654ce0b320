#include "framework/lua/vm/internals/functions.h"

#include <array>
#include <span>

#include "framework/lua/vm/internals/holds.h"
#include "framework/lua/vm/internals/lua_headers.h"

namespace skyloom::lua {

namespace {

/// Its upvalues are new and nil, and the caller sets its prototype.
LClosure* push_blank_closure(lua_State* L, int upvalues) {
    luaC_checkGC(L);
    LClosure* closure = luaF_newLclosure(L, upvalues);
    setclLvalue2s(L, L->top.p, closure);
    api_incr_top(L);
    luaF_initupvals(L, closure);
    return closure;
}

}  // namespace

void push_sibling(lua_State* L, int index) {
    Proto* prototype = getproto(value_at(L, index));
    LClosure* closure = push_blank_closure(L, prototype->sizeupvalues);
    closure->p = prototype;
    luaC_objbarrier(L, closure, prototype);
}

void push_chunk(lua_State* L, const RegionPtr& code) {
    Proto* prototype = gco2p(code->root());
    LClosure* closure = push_blank_closure(L, prototype->sizeupvalues);
    // No collection may come between these two.
    Holds::of(L).add(code);
    closure->p = prototype;
    if (closure->nupvalues == 0) return;
    const TValue* globals = &hvalue(&G(L)->l_registry)->array[LUA_RIDX_GLOBALS - 1];
    setobj(L, closure->upvals[0]->v.p, globals);
    luaC_barrier(L, closure->upvals[0], globals);
}

void presize_modules(lua_State* L) {
    struct Growing {
        Instruction* maker = nullptr;
        unsigned fields = 0;
        unsigned functions = 0;
    };
    constexpr unsigned several = 4;
    const Proto& chunk = *getproto(value_at(L, -1));
    std::array<Growing, MAXARG_A + 1> registers{};
    int last_closure = -1;
    for (Instruction& instruction : std::span(chunk.code, chunk.sizecode)) {
        const OpCode code = GET_OPCODE(instruction);
        Growing& table = registers.at(GETARG_A(instruction));
        const bool sets_function = (code == OP_SETFIELD || code == OP_SETTABLE) && GETARG_k(instruction) == 0 &&
                                   GETARG_C(instruction) == last_closure;
        last_closure = code == OP_CLOSURE ? GETARG_A(instruction) : -1;
        if (table.maker != nullptr && (code == OP_SETFIELD || sets_function)) {
            const int size = luaO_ceillog2(++table.fields) + 1;
            table.functions += sets_function ? 1 : 0;
            if (table.functions >= several && size > GETARG_B(*table.maker)) SETARG_B(*table.maker, size);
        } else if (testAMode(code) != 0) {
            table = {code == OP_NEWTABLE ? &instruction : nullptr};
        }
    }
}

void* prototype_of(lua_State* L, int index) { return getproto(value_at(L, index)); }

bool has_finalizers_due(lua_State* L) { return G(L)->tobefnz != nullptr; }

bool results_are_ignored(lua_State* L) { return L->ci->nresults == 0; }

}  // namespace skyloom::lua
