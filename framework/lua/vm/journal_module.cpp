// Binds `Journal` to Lua. journal.d.lua describes each function.
#include "framework/lua/api/api.h"
#include "framework/lua/binding/binding.h"
#include "framework/lua/dispatch/host.h"
#include "framework/lua/vm/internals/journal.h"

namespace skyloom::lua {

template <>
struct Parameter<Journal> {
    static Journal read(lua_State* L, int& index) { return Journal::at(L, index++); }
};

namespace {

Pushed new_journal(lua_State* L) {
    Journal::push_new(L);
    return {1};
}

void watch_table(Journal journal, lua_State* L) {
    luaL_checktype(L, 2, LUA_TTABLE);
    journal.watch(2);
}

std::size_t count_entries(Journal journal) { return journal.size(); }

Pushed read_entry(Journal journal, std::size_t number, lua_State* L) {
    luaL_argcheck(L, number >= 1 && number <= journal.size(), 2, "no such entry");
    journal.push_entry(number - 1);
    return {3};
}

// An undo is needed most when the service has reached its memory limit.
void undo_writes(Journal journal, std::optional<std::size_t> size, lua_State* L) {
    const LiftedLimit lifted(Host::of(L).vm());
    protect(L, [&] { journal.undo(size.value_or(0)); });
}

void clear_entries(Journal journal) { journal.clear(); }

}  // namespace

api::Functions api::journal() {
    static constexpr auto functions = std::to_array<luaL_Reg>({
        {"new", bind<new_journal>},
        {"watch", bind<watch_table>},
        {"size", bind<count_entries>},
        {"entry", bind<read_entry>},
        {"undo", bind<undo_writes>},
        {"clear", bind<clear_entries>},
    });
    return functions;
}

}  // namespace skyloom::lua
