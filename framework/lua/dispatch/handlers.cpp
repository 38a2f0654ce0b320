#include "framework/lua/dispatch/handlers.h"

#include "framework/core/text/error.h"
#include "framework/lua/binding/binding.h"
#include "framework/lua/binding/payload.h"
#include "framework/lua/binding/serializer.h"
#include "framework/lua/dispatch/host.h"

namespace skyloom::lua {

namespace {

void unknown_request(Session session, Address source, lua_State* L) {
    const char* type = luaL_tolstring(L, 5, nullptr);
    throw Error("a message of type {} from {} (session {}) has no handler: register one with skynet.dispatch", type,
                to_text(source), session);
}

void unknown_response(Session session, Address source) {
    throw Error("a response from {} answers nothing: no call waits for session {}", to_text(source), session);
}

void push_hook(lua_State* L, Kept hook, lua_CFunction otherwise) {
    if (push_kept(L, hook) != LUA_TBOOLEAN) return;
    lua_pop(L, 1);
    lua_pushcfunction(L, otherwise);
}

int push_envelope(lua_State* L, const Delivery& delivery) {
    return push(L, std::tuple(delivery.caller.session, delivery.caller.address));
}

// The handler is at the top of the stack.
void report_forgotten_reply(lua_State* L) {
    Dispatcher& dispatcher = Dispatcher::of(L);
    Request& request = dispatcher.current()->request;
    lua_Debug handler{};
    if (lua_isfunction(L, -1)) lua_getinfo(L, ">S", &handler);
    const std::string where = fmt::format("{}:{}", handler.short_src, handler.linedefined);
    Service& service = dispatcher.service();
    request.owed = false;
    if (dispatcher.host().runtime().allows_late_replies()) {
        service.log(fmt::format("Maybe forgot response session {} from {} : {}", request.caller.session,
                                to_text(request.caller.address), where),
                    LogLevel::warn);
        return;
    }
    const std::string reason = fmt::format(
        R"(the handler at {} ended without replying (call skynet.ret, skynet.response or skynet.ignoreret; the config )"
        R"(key "late_replies" lets such calls wait))",
        where);
    service.log(fmt::format("a call from {} failed: {}", to_text(request.caller.address), reason), LogLevel::error);
    service.fail(request.caller, reason);
}

int after_handler(lua_State* L, int /*status*/, lua_KContext /*context*/) {
    return task_of(L)->request.owed ? bind<report_forgotten_reply>(L) : 0;
}

Pushed unpack_delivery(lua_State* L) { return {unpack(L, Dispatcher::of(L).delivery().bytes)}; }

void refuse_request(lua_State* L) {
    Dispatcher& dispatcher = Dispatcher::of(L);
    const Delivery& delivery = dispatcher.delivery();
    dispatcher.current()->request = {};
    dispatcher.service().fail(delivery.caller, fmt::format("the service has no handler for messages of type {}",
                                                           static_cast<int>(delivery.type)));
}

// The protocol, or nil, is at index 2.
int serve_without_handler(lua_State* L, const Delivery& delivery) {
    if (delivery.awaited) return bind<refuse_request>(L);
    push_unknown_request_hook(L);
    int count = push_envelope(L, delivery);
    count += push_borrowed_payload(L, delivery.bytes);
    if (lua_istable(L, 2)) {
        lua_getfield(L, 2, "name");
    } else {
        push(L, delivery.type);
    }
    lua_callk(L, count + 1, 0, 0, after_handler);
    return 0;
}

}  // namespace

int serve_request(lua_State* L) {
    const Delivery& delivery = Dispatcher::of(L).delivery();
    push_kept(L, kept_protocols);
    const bool has_handler = lua_rawgeti(L, 1, static_cast<lua_Integer>(delivery.type)) == LUA_TTABLE &&
                             lua_getfield(L, 2, "dispatch") != LUA_TNIL;
    if (!has_handler) return serve_without_handler(L, delivery);
    constexpr int handler = 4;
    lua_pushvalue(L, -1);
    push_envelope(L, delivery);
    if (delivery.type == MessageType::lua) {
        bind<unpack_delivery>(L);
    } else {
        if (lua_getfield(L, 2, "unpack") == LUA_TNIL) {
            return luaL_error(L, "the protocol with id %d has no unpack function", static_cast<int>(delivery.type));
        }
        lua_call(L, push_borrowed_payload(L, delivery.bytes), LUA_MULTRET);
    }
    lua_callk(L, lua_gettop(L) - handler, 0, 0, after_handler);
    return after_handler(L, LUA_OK, 0);
}

int serve_stray_response(lua_State* L) {
    const Delivery& delivery = Dispatcher::of(L).delivery();
    push_unknown_response_hook(L);
    const int count = push_envelope(L, delivery);
    lua_callk(L, count + push_borrowed_payload(L, delivery.bytes), 0, 0, after_handler);
    return 0;
}

void push_unknown_request_hook(lua_State* L) { push_hook(L, kept_unknown_request, bind<unknown_request>); }

void push_unknown_response_hook(lua_State* L) { push_hook(L, kept_unknown_response, bind<unknown_response>); }

}  // namespace skyloom::lua
