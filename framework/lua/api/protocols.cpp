// The table of protocols, its hooks, and the functions that let a program intercept messages.
#include <array>

#include "framework/core/actor/names.h"
#include "framework/core/text/error.h"
#include "framework/lua/api/api.h"
#include "framework/lua/api/outgoing.h"
#include "framework/lua/dispatch/handlers.h"
#include "framework/lua/dispatch/wrappers.h"
#include "framework/lua/loading/modules.h"

namespace skyloom::lua::api {

namespace {

int dispatch_debug(lua_State* L) {
    push_required(L, "skyloom.internal.api.debug_protocol");
    lua_getfield(L, -1, "dispatch");
    lua_insert(L, 1);
    lua_pop(L, 1);
    lua_callk(L, lua_gettop(L) - 1, 0, 0, return_stack);
    return 0;
}

/// Adds it to the table on top of the stack.
void add_built_in(lua_State* L, const char* name, MessageType type, std::span<const luaL_Reg> functions) {
    lua_createtable(L, 0, functions.empty() ? 2 : 5);
    for (const luaL_Reg& function : functions) {
        lua_pushcfunction(L, function.func);
        lua_setfield(L, -2, function.name);
    }
    set_field(L, "name", name);
    set_field(L, "id", type);
    lua_pushvalue(L, -1);
    lua_setfield(L, -3, name);
    lua_rawseti(L, -2, static_cast<lua_Integer>(type));
}

void force_trace(lua_State* L, MessageType type, int flag) {
    const auto on = lua_isnoneornil(L, flag) ? std::nullopt : std::optional(lua_toboolean(L, flag) != 0);
    Dispatcher::of(L).tracer().force(type, on);
}

void register_protocol(lua_State* L) {
    enum { protocol = 1, name, id, trace, protocols };
    luaL_checktype(L, protocol, LUA_TTABLE);
    lua_settop(L, protocol);
    const bool has_name = lua_getfield(L, protocol, "name") == LUA_TSTRING;
    const lua_Integer number = lua_getfield(L, protocol, "id") == LUA_TNUMBER ? lua_tointeger(L, id) : -1;
    if (!has_name || number < 0 || number > UINT8_MAX) throw Error("a protocol needs a name, and an id from 0 to 255");
    const bool sets_trace = lua_getfield(L, protocol, "trace") != LUA_TNIL;
    push_kept(L, kept_protocols);
    for (const int key : {name, id}) {
        lua_pushvalue(L, key);
        if (lua_rawget(L, protocols) != LUA_TNIL) {
            throw Error(R"(cannot register the protocol "{}" with id {}: that {} is taken)", view(L, name), number,
                        key == name ? "name" : "id");
        }
    }
    for (const int key : {name, id}) {
        lua_pushvalue(L, key);
        lua_pushvalue(L, protocol);
        lua_rawset(L, protocols);
    }
    if (sets_trace) force_trace(L, static_cast<MessageType>(number), trace);
}

Pushed dispatch(lua_State* L) {
    lua_settop(L, 2);
    const bool replaces = lua_toboolean(L, 2) != 0;
    if (!push_protocol(L, 1, replaces)) return {1};
    lua_getfield(L, -1, "dispatch");
    if (replaces) {
        lua_pushvalue(L, 2);
        lua_setfield(L, -3, "dispatch");
    }
    return {1};
}

void trace_protocol(lua_State* L) {
    lua_settop(L, 2);
    force_trace(L, read_protocol(L, 1).type, 2);
}

template <Kept hook, void (*push_hook)(lua_State*)>
int replace_hook(lua_State* L) {
    luaL_checkany(L, 1);
    push_hook(L);
    if (lua_toboolean(L, 1) == 0) {
        lua_pushboolean(L, 0);
    } else {
        lua_pushvalue(L, 1);
    }
    set_kept(L, hook);
    return 1;
}

void dispatch_given_message(MessageType type, lua_State* L) {
    const std::string_view bytes = view_payload(L, 2);
    const Caller caller{static_cast<Address>(luaL_checkinteger(L, 5)), static_cast<Session>(luaL_checkinteger(L, 4))};
    const Message* current = current_message(L);
    const bool is_current =
        current != nullptr && current->source == caller.address && current->session == caller.session;
    const bool awaited = is_current ? current->awaited : Message::asks_for_reply(type, caller.session);
    lua_State* main = Host::of(L).vm().main();
    if (lua_checkstack(main, LUA_MINSTACK) == 0) throw std::bad_alloc();
    std::optional<HeldFailures> failures;
    if (Host::of(L).has_dispatch_wrapper()) failures.emplace(main);
    try {
        Dispatcher::of(L).dispatch({type, caller, awaited, bytes});
    } catch (const Raised&) {
        lua_xmove(main, L, 1);
        throw;
    }
    if (!failures) return;
    Host::of(L).is_dispatched = true;
    if (failures->text().empty()) return;
    protect(L, [&] { push(L, failures->text()); });
    throw Raised();
}

void term(lua_State* L, Service& service) {
    const Target target = read_target(L, 1);
    Address callee = target.address;
    if (callee == Address::none) {
        service.node().names().fail_waiting(target.name, service.address());
        callee = service.node().names().find(target.name);
    }
    if (callee != Address::none) Dispatcher::of(L).queue_errors(callee);
}

}  // namespace

int dispatch_message(lua_State* L) { return bind<dispatch_given_message>(L); }

void install_protocols(lua_State* L) {
    static constexpr auto functions =
        std::to_array<luaL_Reg>({{"pack", pack_values}, {"unpack", unpack_values}, {"dispatch", dispatch_debug}});
    lua_createtable(L, 0, 8);
    add_built_in(L, "lua", MessageType::lua, std::span(functions).first(2));
    add_built_in(L, "debug", MessageType::debug, functions);
    add_built_in(L, "response", MessageType::response, {});
    add_built_in(L, "error", MessageType::error, {});
    set_kept(L, kept_protocols);
    lua_pushliteral(L, "lua");
    Host::of(L).lua_protocol_name = lua_topointer(L, -1);
    set_kept(L, kept_lua_name);
}

Functions protocols() {
    static constexpr auto functions = std::to_array<luaL_Reg>({
        {"dispatch", bind<dispatch>},
        {"register_protocol", bind<register_protocol>},
        {"dispatch_unknown_request", replace_hook<kept_unknown_request, push_unknown_request_hook>},
        {"dispatch_unknown_response", replace_hook<kept_unknown_response, push_unknown_response_hook>},
        {"dispatch_message", dispatch_message},
        {"traceproto", bind<trace_protocol>},
        {"term", bind<term>},
    });
    return functions;
}

}  // namespace skyloom::lua::api
