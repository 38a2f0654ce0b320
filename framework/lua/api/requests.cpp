// Sending and calling.
#include <array>

#include "framework/core/actor/registry.h"
#include "framework/core/text/error.h"
#include "framework/lua/api/api.h"
#include "framework/lua/api/observer.h"
#include "framework/lua/api/outgoing.h"
#include "framework/lua/dispatch/refusals.h"

namespace skyloom::lua::api {

namespace {

enum Argument { target_argument = 1, protocol_argument, first_value };

MessagePtr message_by_protocol(lua_State* L, Protocol protocol, Address source) {
    if (protocol.is_lua) return message_of_values(L, first_value, protocol.type, source);
    lua_getfield(L, protocol_argument, "pack");
    return message_by_pack_function(L, first_value, protocol.type, source);
}

/// Returns the session to Lua, or nothing if nobody has that address.
Pushed send_message(lua_State* L, Host& host, const Target& target, MessagePtr message) {
    const Session session = message->session;
    return {post(host, target, message) ? push(L, session) : 0};
}

Pushed send(lua_State* L) {
    Host& host = Host::of(L);
    const Target target = read_target(L, target_argument);
    return send_message(L, host, target, message_by_protocol(L, read_protocol(L, protocol_argument), host.address()));
}

Pushed raw_send(lua_State* L) {
    Host& host = Host::of(L);
    const Target target = read_target(L, target_argument);
    const MessageType type = read_protocol(L, protocol_argument).type;
    return send_message(L, host, target, message_of_payload(L, first_value, type, host.address()));
}

/// Its arguments after `type` are a session, or nil for a new one, and a payload.
Pushed redirect_as(lua_State* L, MessageType type) {
    enum { source_argument = 2, session_argument = 4, payload_argument };
    Dispatcher& dispatcher = Dispatcher::of(L);
    Host& host = dispatcher.host();
    const Target target = read_target(L, target_argument);
    const auto given_source = static_cast<Address>(luaL_checkinteger(L, source_argument));
    const bool makes_session = lua_isnil(L, session_argument);
    const Caller caller{
        given_source != Address::none ? given_source : host.address(),
        makes_session ? dispatcher.new_session() : static_cast<Session>(luaL_checkinteger(L, session_argument))};

    // Forwarding the current request, or answering it directly, means that no reply is owed.
    Request* request = dispatcher.current() != nullptr ? &dispatcher.current()->request : nullptr;
    const bool is_reply = type == MessageType::response || type == MessageType::error;
    const bool is_current = request != nullptr && request->owed && request->caller.session == caller.session &&
                            request->caller.address == (is_reply ? target.address : caller.address);

    MessagePtr message = message_of_payload(L, payload_argument, type, caller.address);
    message->session = caller.session;
    message->awaited = Message::asks_for_reply(type, caller.session) || (!is_reply && (is_current || makes_session));
    const bool awaited = message->awaited;
    // The receipt, the client's flow-control credit, goes with the packet, so that a flood waits for the agent too.
    Message* current = host.current_message();
    if (type == MessageType::client && current != nullptr) message->receipt = std::move(current->receipt);
    const Pushed result = send_message(L, host, target, std::move(message));
    if (result.count > 0 && is_current) request->owed = false;
    const bool nobody_will_answer = result.count == 0 && awaited && !is_current && caller.address != host.address();
    if (nobody_will_answer && !host.runtime().allows_late_replies()) {
        host.fail(caller, "it was redirected to the invalid address " + target.text());
    }
    return result;
}

Pushed redirect(lua_State* L) { return redirect_as(L, read_protocol(L, 3).type); }

Pushed redirect_by_id(lua_State* L) {
    int index = 3;
    return redirect_as(L, static_cast<MessageType>(Parameter<std::uint8_t>::read(L, index)));
}

/// A service's name, if it is alive, and its address.
std::string identify(const Node& node, Address address) {
    std::string name;
    node.registry().with(address, [&](const ServiceSlot& slot) { name = fmt::format("{} ", slot.kind()); });
    return name + to_text(address);
}

// Each caller names its callee, so an error that passes along a chain of calls gathers the whole path.
[[noreturn]] void throw_call_failed(lua_State* L, const Dispatcher& dispatcher) {
    const std::string_view reason = dispatcher.delivery().bytes;
    throw_if_refusal(L, reason);
    const Address callee = dispatcher.current()->callee;
    std::string text = "call failed";
    if (callee != Address::none || !reason.empty()) text += ':';
    if (callee != Address::none) text += fmt::format(" [{}]", identify(dispatcher.service().node(), callee));
    throw Error("{}{}{}", text, reason.empty() ? "" : " ", reason);
}

void report_reply(lua_State* L, const Dispatcher& dispatcher) {
    push_observer(L, Event::reply);
    const bool has_failed = dispatcher.cause() == Dispatcher::Cause::failure;
    lua_call(L, 1 + (has_failed ? push(L, dispatcher.delivery().bytes) : 0), 0);
}

std::string_view reply_bytes(lua_State* L) {
    const Dispatcher& dispatcher = Dispatcher::of(L);
    const Task& task = *dispatcher.current();
    if (task.is_observed && task.callee != Address::none) [[unlikely]]
        report_reply(L, dispatcher);
    if (dispatcher.cause() == Dispatcher::Cause::failure) throw_call_failed(L, dispatcher);
    return dispatcher.delivery().bytes;
}

Pushed reply_values(lua_State* L) { return {unpack(L, reply_bytes(L))}; }

Pushed reply_payload(lua_State* L) { return {push_borrowed_payload(L, reply_bytes(L))}; }

int continue_with_values(lua_State* L, int /*status*/, lua_KContext /*context*/) { return bind<reply_values>(L); }

int continue_with_payload(lua_State* L, int /*status*/, lua_KContext /*context*/) { return bind<reply_payload>(L); }

/// The stack holds the protocol alone.
int continue_with_protocol(lua_State* L, int /*status*/, lua_KContext /*context*/) {
    lua_getfield(L, 1, "unpack");
    lua_replace(L, 1);
    lua_callk(L, bind<reply_payload>(L), LUA_MULTRET, 0, return_stack);
    return lua_gettop(L);
}

void pass_trace_on(Dispatcher& dispatcher, const Task& task, const Target& target) {
    const auto tag = dispatcher.tracer().tag_of(task);
    if (!tag) return;
    dispatcher.tracer().write(*tag, "call " + target.text());
    MessagePtr message = Message::copy(MessageType::trace, dispatcher.service().address(), 0, *tag);
    post(dispatcher.host(), target, message);
}

void place_call(Dispatcher& dispatcher, Task& task, const Target& target, MessagePtr message) {
    if (dispatcher.tracing() != nullptr) pass_trace_on(dispatcher, task, target);
    message->session = dispatcher.begin_wait(task, Task::State::calling);
    message->awaited = true;
    const auto callee = post(dispatcher.host(), target, message);
    if (!callee) throw Error("call to invalid address {}", target.text());
    task.callee = *callee;
}

Yield call(lua_State* L) {
    Dispatcher& dispatcher = Dispatcher::of(L);
    Task& task = dispatcher.suspendable(L, "skynet.call");
    const Target target = read_target(L, target_argument);
    const Protocol protocol = read_protocol(L, protocol_argument);
    place_call(dispatcher, task, target, message_by_protocol(L, protocol, dispatcher.service().address()));
    if (protocol.is_lua) return {continue_with_values};
    lua_copy(L, protocol_argument, 1);
    lua_settop(L, 1);
    return {continue_with_protocol};
}

/// `call` with the "lua" protocol. It is native so that an error points at the calling line in the game.
int call_command(lua_State* L) {
    luaL_checkany(L, target_argument);
    push_kept(L, kept_lua_name);
    lua_insert(L, protocol_argument);
    return observed<bind<call>, Event::call>(L);
}

Yield raw_call(lua_State* L) {
    Dispatcher& dispatcher = Dispatcher::of(L);
    Task& task = dispatcher.suspendable(L, "skynet.rawcall");
    const Target target = read_target(L, target_argument);
    const MessageType type = read_protocol(L, protocol_argument).type;
    place_call(dispatcher, task, target, message_of_payload(L, first_value, type, dispatcher.service().address()));
    return {continue_with_payload};
}

Session new_session(lua_State* L) { return Dispatcher::of(L).new_session(); }

void set_callback(lua_State* L) {
    luaL_checktype(L, 1, LUA_TFUNCTION);
    Host::of(L).use_callback(lua_toboolean(L, 2) != 0);
    lua_settop(L, 1);
    set_kept(L, kept_callback);
}

}  // namespace

Functions requests() {
    static constexpr auto functions = std::to_array<luaL_Reg>({
        {"call", observed<bind<call>, Event::call>},
        {"send", observed<bind<send>, Event::send>},
        {"rawcall", observed<bind<raw_call>, Event::call>},
        {"rawsend", observed<bind<raw_send>, Event::send>},
        {"redirect", observed<bind<redirect>, Event::send>},
        {"genid", bind<new_session>},
    });
    return functions;
}

Functions message_internals() {
    static constexpr auto functions = std::to_array<luaL_Reg>({
        {"redirect", observed<bind<redirect_by_id>, Event::send>},
        {"call_command", call_command},
        {"hold_to_the_end", hold_to_the_end},
        {"set_callback", bind<set_callback>},
    });
    return functions;
}

}  // namespace skyloom::lua::api

int skyloom::lua::detail::await_reply(lua_State* L) { return lua_yieldk(L, 0, 0, api::continue_with_values); }
