// Answering requests, now or later.
#include <array>
#include <new>

#include "framework/core/text/error.h"
#include "framework/lua/api/api.h"
#include "framework/lua/api/outgoing.h"

namespace skyloom::lua::api {

namespace {

constexpr const char* held_request_type = "skyloom.held_request";

Request& open_request(const Dispatcher& dispatcher) {
    Task* task = dispatcher.current();
    if (task == nullptr || !task->request.open) {
        throw Error("No session: {}", task != nullptr && task->request.exists
                                          ? "this request has been answered, or handed on, already"
                                          : "only the coroutine that a request started can answer it");
    }
    return task->request;
}

/// False if the request was a send, or the caller has ended.
bool answer(Dispatcher& dispatcher, Request& request, MessagePtr message) {
    request.open = request.owed = false;
    if (request.caller.session == 0) return false;
    message->session = request.caller.session;
    return dispatcher.service().node().post(request.caller.address, message);
}

template <MessagePtr (*make_message)(lua_State*, int, MessageType, Address)>
bool reply(lua_State* L) {
    Dispatcher& dispatcher = Dispatcher::of(L);
    Request& request = open_request(dispatcher);
    if (const Tracer* tracer = dispatcher.tracing()) tracer->note(*dispatcher.current(), "response");
    return answer(dispatcher, request, make_message(L, 1, MessageType::response, dispatcher.service().address()));
}

MessagePtr message_of_payload_or_false(lua_State* L, int index, MessageType type, Address source) {
    if (lua_toboolean(L, index) == 0) lua_settop(L, 0);
    return message_of_payload(L, index, type, source);
}

void ignore_request(lua_State* L) {
    if (Task* task = Dispatcher::of(L).current()) task->request.open = task->request.owed = false;
}

std::tuple<std::optional<Session>, std::optional<Address>> context(lua_State* L) {
    const Task* task = Dispatcher::of(L).current();
    if (task == nullptr || !task->request.exists) return {};
    const Caller caller = task->request.caller;
    return {task->request.open ? std::optional(caller.session) : std::nullopt, caller.address};
}

/// A response function. Its upvalues are the request and the pack function.
bool respond(lua_State* L) {
    Dispatcher& dispatcher = Dispatcher::of(L);
    const Service& service = dispatcher.service();
    Request& request = *static_cast<Request*>(lua_touserdata(L, lua_upvalueindex(1)));
    const bool is_heard = request.open && service.node().is_alive(request.caller.address);
    if (lua_type(L, 1) == LUA_TSTRING && view(L, 1) == "TEST") return is_heard;
    if (!request.open) throw Error("Can't response more than once");
    if (!is_heard || lua_toboolean(L, 1) == 0) {
        dispatcher.host().housekeeper().count_held(-1);
        request.open = request.owed = false;
        return service.fail(request.caller, {});
    }
    lua_pushvalue(L, lua_upvalueindex(2));
    MessagePtr message = message_by_pack_function(L, 2, MessageType::response, service.address());
    dispatcher.host().housekeeper().count_held(-1);
    return answer(dispatcher, request, std::move(message));
}

void drop_held_request(lua_State* L) {
    Request& request = *static_cast<Request*>(lua_touserdata(L, 1));
    Host& host = Host::of(L);
    if (std::exchange(request.open, false)) host.housekeeper().count_held(-1);
    if (!std::exchange(request.owed, false)) return;
    if (host.runtime().allows_late_replies() || !host.node().is_alive(host.address())) {
        host.fail_at_end(request.caller);
    } else {
        host.fail(request.caller,
                  R"(its response function was dropped unused (the config key "late_replies" lets such calls wait))");
    }
}

Pushed make_response(lua_State* L) {
    Request& request = open_request(Dispatcher::of(L));
    if (request.caller.session == 0) {
        lua_pushcfunction(L, [](lua_State*) { return 0; });
    } else {
        lua_settop(L, 1);
        auto* held = new (lua_newuserdatauv(L, sizeof(Request), 0)) Request;
        if (luaL_getmetatable(L, held_request_type) == LUA_TNIL) {
            // It is registered only when complete, since making it may run out of memory halfway.
            static constexpr auto metamethods = std::to_array<luaL_Reg>({{"__gc", bind<drop_held_request>}});
            lua_pop(L, 1);
            push_module(L, metamethods);
            lua_pushvalue(L, -1);
            lua_setfield(L, LUA_REGISTRYINDEX, held_request_type);
        }
        lua_setmetatable(L, -2);
        if (lua_toboolean(L, 1) != 0) {
            lua_pushvalue(L, 1);
        } else {
            lua_pushcfunction(L, pack_values);
        }
        lua_pushcclosure(L, bind<respond>, 2);
        *held = request;
        Host::of(L).housekeeper().count_held(1);
    }
    request.open = request.owed = false;
    return {1};
}

// It is not counted as held, since held requests make the collector run each second to find dropped ones.
Pushed make_unanswerable(lua_State* L) {
    lua_settop(L, 0);
    make_response(L);
    if (lua_getupvalue(L, -1, 1) != nullptr) {
        static_cast<Request*>(lua_touserdata(L, -1))->open = false;
        Host::of(L).housekeeper().count_held(-1);
    }
    return {1};
}

}  // namespace

int hold_to_the_end(lua_State* L) { return bind<make_unanswerable>(L); }

Functions replies() {
    static constexpr auto functions = std::to_array<luaL_Reg>({
        {"retpack", bind<reply<message_of_values>>},
        {"ret", bind<reply<message_of_payload_or_false>>},
        {"response", bind<make_response>},
        {"ignoreret", bind<ignore_request>},
        {"context", bind<context>},
    });
    return functions;
}

}  // namespace skyloom::lua::api
