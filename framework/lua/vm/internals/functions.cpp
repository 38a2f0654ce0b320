#include "framework/lua/vm/internals/functions.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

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
    const auto finish = [](const Growing& table) {
        constexpr unsigned several = 4;
        if (table.maker == nullptr || table.functions < several) return;
        SETARG_B(*table.maker, std::max(luaO_ceillog2(table.fields) + 1, GETARG_B(*table.maker)));
    };
    const Proto& chunk = *getproto(value_at(L, -1));
    std::array<Growing, MAXARG_A + 1> registers{};
    int closure = -1;
    int text = -1;
    for (Instruction& instruction : std::span(chunk.code, chunk.sizecode)) {
        const OpCode code = GET_OPCODE(instruction);
        const int target = GETARG_A(instruction);
        Growing& table = registers.at(target);
        // Past 256 constants, a field's name comes through a register.
        const bool sets_field = code == OP_SETFIELD || (code == OP_SETTABLE && GETARG_B(instruction) == text);
        if (sets_field) {
            ++table.fields;
            table.functions += GETARG_k(instruction) == 0 && GETARG_C(instruction) == closure ? 1 : 0;
        } else if (code == OP_SETTABLE || code == OP_SETI) {
            table = {};  // In spare nodes, the items of a list would lose their order.
        } else if (testAMode(code) != 0) {
            finish(std::exchange(table, {code == OP_NEWTABLE ? &instruction : nullptr}));
        }
        closure = code == OP_CLOSURE ? target : -1;
        if (code != OP_CLOSURE) text = code == OP_LOADK && ttisstring(&chunk.k[GETARG_Bx(instruction)]) ? target : -1;
    }
    for (const Growing& table : registers) finish(table);
}

void* prototype_of(lua_State* L, int index) { return getproto(value_at(L, index)); }

bool has_finalizers_due(lua_State* L) { return G(L)->tobefnz != nullptr; }

bool results_are_ignored(lua_State* L) { return L->ci->nresults == 0; }

}  // namespace skyloom::lua
