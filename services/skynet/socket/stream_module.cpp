// Reads a buffered socket, and starts TLS on it.
#include "framework/lua/api/observer.h"
#include "services/skynet/socket/modules.h"

namespace skyloom::net {

namespace {

using Text = std::optional<std::string_view>;

lua::Pushed make_reader(lua_State* L, Service& service, Context sockets, SocketId id) {
    auto socket = std::dynamic_pointer_cast<StreamSocket>(sockets->find(id));
    if (!socket) return {0};
    lua::protect(L, [&] { Reader::push(L, [&] { return StreamReader(*sockets, socket, service.address()); }); });
    return {1};
}

lua::Pushed read_bytes(lua_State* L, Reader reader, std::optional<lua_Integer> size) {
    luaL_argcheck(L, size.value_or(0) >= 0, 2, "a size cannot be negative");
    return push_result(L, size ? reader->read(static_cast<std::size_t>(*size)) : reader->read_some());
}

lua::Pushed read_line(lua_State* L, Reader reader, std::string_view separator) {
    return push_result(L, reader->read_line(separator));
}

lua::Pushed read_to_end(lua_State* L, Reader reader) { return push_result(L, reader->read_to_end()); }

lua::Pushed await_bytes(lua_State* L, Reader reader) { return push_result(L, reader->await_bytes()); }

lua::AwaitReply await(lua_State* L, Reader reader) {
    reader->await(lua::expect_reply(L));
    return {};
}

std::string_view rest(Reader reader) { return reader->rest(); }

std::optional<std::string> cut_reason(Reader reader) { return reader->socket().cut_reason(); }

void set_limit(Reader reader, std::optional<std::size_t> limit) { reader->set_limit(limit.value_or(SIZE_MAX)); }

void abandon(Service& service, Reader reader) { reader->socket().abandon(service.address(), reader->rest()); }

void set_deadline(Reader reader, std::optional<std::int64_t> milliseconds) {
    Connection& connection = reader->connection();
    if (milliseconds) return connection.set_deadline(Milliseconds(*milliseconds), "timed out");
    connection.clear_deadline();
}

Sockets::TlsConfig tls_config(Text certificate, Text key, Text ciphers) {
    return {std::string(certificate.value_or("")), std::string(key.value_or("")), std::string(ciphers.value_or(""))};
}

void load_tls(Context sockets, Text certificate, Text key, Text ciphers) {
    sockets->tls_context(tls_config(certificate, key, ciphers), true);
}

void secure(Context sockets, Reader reader, bool as_server, Text host, Text certificate, Text key, Text ciphers) {
    const auto context = sockets->tls_context(tls_config(certificate, key, ciphers), false);
    StreamSocket& socket = reader->socket();
    auto session = as_server ? context->accept() : context->connect(host ? std::string(*host) : socket.host());
    socket.secure(std::move(session), reader->rest());
}

constexpr auto stream_table = std::to_array<luaL_Reg>({
    {"reader", lua::bind<make_reader>},
    {"read", lua::bind<read_bytes>},
    {"read_line", lua::bind<read_line>},
    {"read_to_end", lua::bind<read_to_end>},
    {"await_bytes", lua::bind<await_bytes>},
    {"await", lua::api::observed<lua::bind<await>, lua::api::Event::wait>},
    {"rest", lua::bind<rest>},
    {"cut_reason", lua::bind<cut_reason>},
    {"set_limit", lua::bind<set_limit>},
    {"abandon", lua::bind<abandon>},
    {"set_deadline", lua::bind<set_deadline>},
    {"load_tls", lua::bind<load_tls>},
    {"secure", lua::bind<secure>},
});

}  // namespace

std::span<const luaL_Reg> stream_functions() { return stream_table; }

}  // namespace skyloom::net
