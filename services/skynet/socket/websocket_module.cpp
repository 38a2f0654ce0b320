// The handshake and the frames of a WebSocket, over a stream's reader.
// Frames are parsed in the service, on demand, so a burst costs one message and a busy handler slows the client.
#include "net/http/codec.h"
#include "net/http/upgrade.h"
#include "net/websocket_framer.h"
#include "services/skynet/socket/modules.h"

namespace skyloom::net {

namespace {

struct WebSocket {
    Framing side;
    WebSocketFramer framer;
    std::vector<std::string> subprotocols;
    HttpRequestParser parser{0};
};

using Codec = lua::Userdata<WebSocket>;

std::vector<std::string> read_strings(lua_State* L, int index) {
    std::vector<std::string> strings(lua_istable(L, index) ? lua_rawlen(L, index) : 0);
    for (lua_Integer place = 0; std::string & text : strings) {
        if (lua_rawgeti(L, index, ++place) == LUA_TSTRING) text = lua::view(L, -1);
        lua_pop(L, 1);
    }
    return strings;
}

/// Reads a list of alternating names and values.
HttpHeaders read_headers(lua_State* L, int index) {
    const std::vector<std::string> list = read_strings(L, index);
    HttpHeaders headers;
    for (std::size_t at = 1; at < list.size(); at += 2) headers.emplace_back(list[at - 1], list[at]);
    return headers;
}

void push_headers(lua_State* L, const HttpHeaders& headers) {
    lua_createtable(L, static_cast<int>(2 * headers.size()), 0);
    lua_Integer count = 0;
    for (const auto& [name, value] : headers) {
        lua::push(L, name);
        lua_rawseti(L, -2, ++count);
        lua::push(L, value);
        lua_rawseti(L, -2, ++count);
    }
}

unsigned respond(lua_State* L, Connection& connection, const HttpResponse& response, bool is_head) {
    const WallTime now = lua::service_of(L).node().clock().wall_time();
    const std::string head = format_response_head(response, response.status == 101 ? "Upgrade" : "close", now);
    connection.send({head, is_head ? std::string_view() : response.body});
    return response.status;
}

/// A server's second argument lists the subprotocols that it speaks.
lua::Pushed make_codec(lua_State* L, Context sockets, bool as_server) {
    lua_settop(L, 2);
    const Sockets::Limits& limits = sockets->limits();
    const Framing side = as_server ? Framing::websocket : Framing::websocket_client;
    const std::size_t max_message =
        as_server ? limits.websocket_message : std::max(limits.read, limits.websocket_message);
    Codec::push(L, [&] { return WebSocket{side, {side, max_message, limits.websocket_lenient}, read_strings(L, 2)}; });
    return {1};
}

/// Returns the status that it answered with, the target and the headers.
lua::Pushed read_upgrade(lua_State* L, Reader reader, Codec codec) {
    for (;;) {
        std::string_view bytes(reader->held().data(), reader->held().size());
        const HttpRequestParser::Event event = codec->parser.next(bytes);
        reader->consume(reader->held().size() - bytes.size());
        if (event.refusal) return {lua::push(L, respond(L, reader->connection(), *event.refusal, event.is_head))};
        if (event.request) {
            const unsigned status =
                respond(L, reader->connection(), answer_upgrade(*event.request, codec->subprotocols), event.is_head);
            lua::protect(L, [&] {
                lua::push(L, status);
                lua::push(L, event.request->target);
                push_headers(L, event.request->headers);
            });
            return {3};
        }
        if (const auto result = reader->fill()) return push_result(L, *result);
    }
}

/// For a request that the caller has read.
unsigned answer(lua_State* L, Reader reader, Codec codec, std::string_view method) {
    const HttpRequest upgrade{.method = std::string(method), .headers = read_headers(L, 4)};
    return respond(L, reader->connection(), answer_upgrade(upgrade, codec->subprotocols), method == "HEAD");
}

/// Returns the key.
std::string request(lua_State* L, Reader reader, std::string_view host, std::string_view target) {
    const HttpRequest upgrade = upgrade_request(host, target, read_headers(L, 4));
    reader->connection().write(format_request_head(upgrade));
    return upgrade.headers.back().second;
}

/// The third argument has the headers that were given to `request`.
void check_answer(lua_State* L, std::string_view key, std::string_view head) {
    check_upgrade(key, read_headers(L, 3), parse_response_head(head));
}

/// Returns the kind of the next frame and its payload; for a fault, what was wrong and the code to close with.
lua::Pushed next_frame(lua_State* L, Reader reader, Codec codec) {
    for (;;) {
        std::span<char> bytes = reader->held();
        const Frame frame = codec->framer.next(bytes);
        reader->consume(reader->held().size() - bytes.size());
        if (frame.kind == FrameKind::fault) return {lua::push(L, std::tuple(frame.kind, frame.bytes, frame.code))};
        if (frame.kind != FrameKind::incomplete) return {lua::push(L, std::tuple(frame.kind, frame.bytes))};
        if (const auto result = reader->fill()) return push_result(L, *result);
    }
}

bool send_frame(Reader reader, Codec codec, FrameKind kind, std::optional<std::string_view> payload) {
    return reader->connection().send_as(codec->side, {payload.value_or("")}, kind);
}

std::string close_payload(std::uint16_t code, std::optional<std::string_view> reason) {
    return websocket::close_payload(code, reason.value_or(""));
}

constexpr auto websocket_table = std::to_array<luaL_Reg>({
    {"codec", lua::bind<make_codec>},
    {"read_upgrade", lua::bind<read_upgrade>},
    {"answer", lua::bind<answer>},
    {"request", lua::bind<request>},
    {"check_answer", lua::bind<check_answer>},
    {"next_frame", lua::bind<next_frame>},
    {"send_frame", lua::bind<send_frame>},
    {"close_payload", lua::bind<close_payload>},
});

}  // namespace

std::span<const luaL_Reg> websocket_functions() { return websocket_table; }

}  // namespace skyloom::net
