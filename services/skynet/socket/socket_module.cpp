// Sockets by id: the native module under `skynet.socketdriver`.
#include <sys/socket.h>

#include "framework/core/actor/packed.h"
#include "framework/core/text/error.h"
#include "framework/lua/api/observer.h"
#include "framework/lua/binding/payload.h"
#include "framework/lua/binding/serializer.h"
#include "services/skynet/socket/datagram_socket.h"
#include "services/skynet/socket/listen_socket.h"
#include "services/skynet/socket/modules.h"

namespace skyloom::net {

namespace {

using Kind = SocketEvent::Kind;
using Mode = Socket::Mode;

Endpoint endpoint_of(std::string_view host, std::uint16_t port) {
    if (const auto endpoint = Endpoint::parse(host, port)) return *endpoint;
    throw Error("\"{}\" is not an IP address", host);
}

/// Replaces the list of strings at `index` with their concatenation. It can raise.
void join_list(lua_State* L, int index) {
    luaL_Buffer joined;
    luaL_buffinit(L, &joined);
    for (lua_Integer item = 1; lua_geti(L, index, item) != LUA_TNIL; ++item) {
        if (lua_isstring(L, -1) == 0) luaL_error(L, "item %I of the list to send is a %s", item, luaL_typename(L, -1));
        luaL_addvalue(&joined);
    }
    lua_pop(L, 1);
    luaL_pushresult(&joined);
    lua_replace(L, index);
}

/// Calls `use` with what is at `index`: a string, a list of strings, a userdata, or a pointer and a size to free.
template <typename Use>
bool with_bytes(lua_State* L, int index, Use use) {
    switch (lua_type(L, index)) {
        case LUA_TLIGHTUSERDATA: {
            const std::string_view bytes = lua::view_payload(L, index);
            const OwnedBytes block = lua::take_payload(L, index);
            return use(bytes);
        }
        case LUA_TUSERDATA: {
            const std::size_t whole = lua_rawlen(L, index);
            const auto size = static_cast<std::size_t>(luaL_optinteger(L, index + 1, static_cast<lua_Integer>(whole)));
            luaL_argcheck(L, size <= whole, index + 1, "larger than the userdata");
            return use({static_cast<const char*>(lua_touserdata(L, index)), size});
        }
        case LUA_TTABLE: join_list(L, index); [[fallthrough]];
        default: return use(lua::Parameter<std::string_view>::read(L, index));
    }
}

template <auto function>
constexpr lua_CFunction sending = lua::api::observed<lua::bind<function>, lua::api::Event::send>;

template <bool low_priority>
bool send_by_id(lua_State* L, Context sockets, SocketId id) {
    return with_bytes(L, 2, [&](std::string_view bytes) {
        const auto socket = sockets->find(id);
        return socket && socket->write(bytes, low_priority);
    });
}

/// The socket that a service wrote to last, which for an agent is always the same.
struct LastWritten {
    SocketId id{};
    std::shared_ptr<Socket> socket;
};

bool send_by_cache(lua_State* L, Context sockets, SocketId id) {
    LastWritten* last = lua::Userdata<LastWritten>::find(L, lua_upvalueindex(2));
    if (last == nullptr) return send_by_id<false>(L, sockets, id);  // The service is ending, and it has been collected.
    return with_bytes(L, 2, [&](std::string_view bytes) {
        // After a failure the id is looked up again, since ids are eventually reused.
        if (last->socket && last->id == id && last->socket->write(bytes, false)) return true;
        *last = {id, sockets->find(id)};
        return last->socket && last->socket->write(bytes, false);
    });
}

lua::Pushed make_sender(lua_State* L) {
    lua_pushvalue(L, lua_upvalueindex(1));
    lua::Userdata<LastWritten>::push(L, [] { return LastWritten(); });
    lua_pushcclosure(L, sending<send_by_cache>, 2);
    return {1};
}

SocketId open_port(Service& service, Context sockets, std::string_view host, std::uint16_t port,
                   std::optional<int> backlog) {
    const Endpoint where = endpoint_of(host, port);
    const auto socket = sockets->add<ListenSocket>(service.address());
    socket->listen(where, backlog.value_or(SOMAXCONN));
    return socket->id();
}

/// Pushes the id and, in buffered mode, the reader: by a later call, a short stream may have closed and lost its id.
lua::Pushed push_stream(lua_State* L, Service& service, Context sockets, const std::shared_ptr<StreamSocket>& socket,
                        Mode mode) {
    lua::push(L, socket->id());
    if (mode != Mode::buffered) return {1};
    lua::protect(L, [&] {
        lua::Userdata<StreamReader>::push(L, [&] { return StreamReader(*sockets, socket, service.address()); });
    });
    return {2};
}

lua::Pushed dial(lua_State* L, Service& service, Context sockets, std::string_view host, std::uint16_t port,
                 Mode mode) {
    if (port == 0) throw Error("cannot connect to port 0 of {}", host);
    const auto socket = sockets->add<StreamSocket>(service.address());
    socket->connect(host, port, mode);
    return push_stream(L, service, sockets, socket, mode);
}

lua::Pushed bind_file(lua_State* L, Service& service, Context sockets, int descriptor, Mode mode) {
    const auto socket = sockets->add<StreamSocket>(service.address());
    socket->bind(descriptor, mode);
    return push_stream(L, service, sockets, socket, mode);
}

void start(Service& service, Context sockets, SocketId id, Mode mode) { sockets->start(id, service.address(), mode); }

void route(Service& service, Context sockets, SocketId id, Address to, Address source, bool to_watchdog) {
    if (const auto socket = std::dynamic_pointer_cast<StreamSocket>(sockets->find(id))) {
        socket->set_route({to, source == Address::none ? service.address() : source, to_watchdog});
    }
}

void pause(Context sockets, SocketId id) {
    if (const auto socket = sockets->find(id)) socket->pause();
}

bool close(Service& service, Context sockets, SocketId id, bool flush) {
    const auto socket = sockets->find(id);
    return socket && socket->close(flush) == service.address();
}

void disown(Context sockets, SocketId id) { sockets->set_owner(id, Address::none); }

void orphan_all(Context sockets, Address owner) { sockets->orphan_all(owner); }

SocketId udp(Service& service, Context sockets, std::string_view host, std::uint16_t port) {
    const auto socket = sockets->add<DatagramSocket>(service.address(), endpoint_of(host, port));
    socket->open();
    return socket->id();
}

void udp_connect(Context sockets, SocketId id, std::string_view host, std::uint16_t port) {
    const auto socket = std::dynamic_pointer_cast<DatagramSocket>(sockets->find(id));
    if (!socket) throw Error("{} is not an open UDP socket", static_cast<int>(id));
    socket->set_target(endpoint_of(host, port));
}

bool udp_send(lua_State* L, Context sockets, SocketId id, std::string_view address) {
    return with_bytes(L, 3, [&](std::string_view bytes) {
        const auto socket = std::dynamic_pointer_cast<DatagramSocket>(sockets->find(id));
        return socket && socket->send_to(DatagramSocket::unpack_address(address), bytes);
    });
}

std::tuple<std::string, std::uint16_t> udp_address(std::string_view address) {
    const Endpoint endpoint = DatagramSocket::unpack_address(address);
    return {endpoint.host(), endpoint.port()};
}

std::tuple<std::string_view, std::uint16_t> split(std::string_view address) {
    const auto [host, port] = split_address(address);
    return {host, port};
}

std::optional<std::string> numeric_host(std::string_view host) {
    const auto endpoint = Endpoint::parse(host, 0);
    return endpoint ? std::optional(endpoint->host()) : std::nullopt;
}

lua::AwaitReply resolve(lua_State* L, Context sockets, std::string_view host) {
    const Caller caller = lua::expect_reply(L);
    const auto answer = [&node = sockets->node(), caller](const std::vector<Endpoint>& found, std::string_view error) {
        PackWriter writer;
        writer.begin_table(found.size());
        for (const Endpoint& endpoint : found) writer.string(endpoint.host());
        node.reply(caller.address, caller, writer.end_table().string(error).bytes());
    };
    sockets->network().resolve(std::string(host), 0, answer);
    return {};
}

void describe(PackWriter& writer, const Sockets::Entry& entry) {
    const auto hundredths = [](Nanoseconds time) { return time / Milliseconds(10); };
    const auto [type, address, counts] = entry.socket->describe();
    const bool listens = std::string_view(type) == "LISTEN";
    writer.begin_table().string("id").integer(static_cast<int>(entry.socket->id())).string("type").string(type);
    writer.string("address").integer(static_cast<std::uint32_t>(entry.owner));
    writer.string(listens ? "accept" : "read").integer(static_cast<std::int64_t>(counts.bytes_read));
    writer.string("rtime").integer(hundredths(counts.read_at));
    if (!address.empty()) writer.string(listens ? "sock" : "peer").string(address);
    if (!listens) {
        writer.string("write").integer(static_cast<std::int64_t>(counts.bytes_written));
        writer.string("wtime").integer(hundredths(counts.written_at));
        writer.string("wbuffer").integer(static_cast<std::int64_t>(counts.unsent));
        writer.string("reading").boolean(counts.reading).string("writing").boolean(counts.unsent != 0);
    }
    writer.end_table();
}

lua::Pushed info(lua_State* L, Context sockets) {
    const std::vector<Sockets::Entry> entries = sockets->list();
    PackWriter writer;
    writer.begin_table(entries.size());
    for (const Sockets::Entry& entry : entries) describe(writer, entry);
    writer.end_table();
    lua::protect(L, [&] { lua::unpack(L, writer.bytes()); });
    return {1};
}

lua::Pushed unpack(lua_State* L) {
    std::string_view bytes = lua::view_payload(L, 1);
    if (bytes.empty()) return {0};  // The gateway's requests, which carry everything in their receipts.
    const SocketEvent event = SocketEvent::take(bytes);
    if (!event.has_block()) return {lua::push(L, std::tuple(event.kind, event.id, event.number, bytes))};

    lua::push(L, std::tuple(event.kind, event.id, event.number));
    lua_pushlightuserdata(L, event.block);
    if (event.kind == Kind::data) return {4};
    return {4 + lua::push(L, DatagramSocket::address_at(event.block + event.number))};
}

constexpr auto socket_table = std::to_array<luaL_Reg>({
    {"listen", lua::bind<open_port>},
    {"connect", lua::bind<dial>},
    {"bind", lua::bind<bind_file>},
    {"start", lua::bind<start>},
    {"route", lua::bind<route>},
    {"pause", lua::bind<pause>},
    {"close", lua::bind<close>},
    {"disown", lua::bind<disown>},
    {"orphan_all", lua::bind<orphan_all>},
    {"make_sender", lua::bind<make_sender>},
    {"lsend", sending<send_by_id<true>>},
    {"udp", lua::bind<udp>},
    {"udp_connect", lua::bind<udp_connect>},
    {"udp_send", sending<udp_send>},
    {"udp_address", lua::bind<udp_address>},
    {"split", lua::bind<split>},
    {"numeric_host", lua::bind<numeric_host>},
    {"resolve", lua::bind<resolve>},
    {"info", lua::bind<info>},
    {"unpack", lua::bind<unpack>},
});

}  // namespace

std::span<const luaL_Reg> socket_functions() { return socket_table; }

}  // namespace skyloom::net
