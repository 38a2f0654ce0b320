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
    enum { holder = 1, key, strays };
    luaL_checktype(L, holder, LUA_TTABLE);
    luaL_checktype(L, key, LUA_TSTRING);
    luaL_checktype(L, strays, LUA_TTABLE);
    Journal::push_new(L, holder, key, strays, [](lua_State* writer) { Dispatcher::of(writer).note_stray(); });
    return {1};
}

void on_strays(lua_State* L) {
    luaL_checktype(L, 1, LUA_TFUNCTION);
    lua_settop(L, 1);
    set_kept(L, kept_stray_handler);
}

void note_stray(lua_State* L) { Dispatcher::of(L).note_stray(); }

bool begin_unit(Journal journal, lua_State* L) {
    if (journal.size() > 0) return false;
    Dispatcher& dispatcher = Dispatcher::of(L);
    dispatcher.host().restart_handler_clock();
    Task& task = dispatcher.suspendable(L, "a unit");
    task.is_observed = true;
    task.has_spawned = false;
    journal.set_unit(age_of(L) = dispatcher.new_age() + 1);
    return true;
}

void end_unit(Journal journal, lua_State* L) {
    journal.set_unit(no_age);
    Dispatcher& dispatcher = Dispatcher::of(L);
    if (Task* task = dispatcher.current()) task->is_observed = false;
    age_of(L) = dispatcher.new_age();
}

void set_closed(Journal journal, bool is_closed) { journal.set_closed(is_closed); }

std::size_t count_entries(Journal journal) { return journal.size(); }

std::size_t savepoint(Journal journal) { return journal.savepoint(); }

// An undo is needed most when the service has reached its memory limit.
void undo_writes(Journal journal, std::optional<std::size_t> size, lua_State* L) {
    const LiftedLimit lifted(Host::of(L).vm());
    protect(L, [&] { journal.undo(size.value_or(0)); });
}

bool accept_writes(Journal journal, bool is_decoded) { return journal.accept(is_decoded); }

int call_without_limit(lua_State* L) {
    luaL_checktype(L, 1, LUA_TFUNCTION);
    Vm& vm = Host::of(L).vm();
    const std::size_t limit = vm.set_limit(Vm::unlimited);
    const int status = lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0);
    vm.set_limit(limit);
    return status == LUA_OK ? lua_gettop(L) : lua_error(L);
}

}  // namespace

api::Functions api::journal() {
    static constexpr auto functions = std::to_array<luaL_Reg>({
        {"new", bind<new_journal>},
        {"on_strays", bind<on_strays>},
        {"note_stray", bind<note_stray>},
        {"begin_unit", bind<begin_unit>},
        {"end_unit", bind<end_unit>},
        {"set_closed", bind<set_closed>},
        {"size", bind<count_entries>},
        {"savepoint", bind<savepoint>},
        {"undo", bind<undo_writes>},
        {"accept", bind<accept_writes>},
        {"without_limit", call_without_limit},
    });
    return functions;
}

}  // namespace skyloom::lua
