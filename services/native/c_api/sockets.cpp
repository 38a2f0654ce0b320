// The C API's sockets. They are those of `skynet.socket`, so an id can pass between C and Lua.
#include "services/skynet/socket/sockets.h"

#include <array>

#include "framework/core/text/error.h"
#include "net/look_up.h"
#include "services/native/c_api/c_api.h"
#include "services/skynet/socket/datagram_socket.h"
#include "services/skynet/socket/listen_socket.h"
#include "services/skynet/socket/stream_socket.h"

struct socket_sendbuffer {
    enum class Kind : int { given = 0, object = 1, lent = 2 };

    skyloom::net::SocketId id;
    Kind kind;
    const void* bytes;
    std::size_t size;
};

struct socket_info {
    skyloom::net::SocketId id;
    int type;
    std::uint64_t owner;
    std::uint64_t bytes_read;
    std::uint64_t bytes_written;
    std::uint64_t read_at;
    std::uint64_t written_at;
    std::int64_t unsent;
    std::uint8_t is_reading;
    std::uint8_t is_writing;
    std::array<char, 128> address;
    socket_info* next;
};

namespace skyloom::native {

namespace {

using net::DatagramSocket;
using net::Endpoint;
using net::SocketEvent;
using net::SocketId;
using net::Sockets;

constexpr auto raw = net::Socket::Mode::raw;
constexpr int refused = -1;

std::uint16_t port_of(int port) {
    if (port < 0 || port > UINT16_MAX) throw Error("{} is no port", port);
    return static_cast<std::uint16_t>(port);
}

/// No host means every interface. It waits for a name to be looked up, since the caller needs its result at once.
Endpoint endpoint_of(const char* host, int port) {
    return net::look_up(text_at(host).empty() ? "0.0.0.0" : host, port_of(port)).front();
}

/// Returns the id of the socket that `open` makes.
int open_with(const char* function, skynet_context* context, auto open) {
    return CApi::call(function, context, refused,
                      [&](CApi& api) { return static_cast<int>(open(api.sockets(), address_of(context))->id()); });
}

std::shared_ptr<DatagramSocket> open_udp(Sockets& sockets, Address owner, const Endpoint& local) {
    auto socket = sockets.add<DatagramSocket>(owner, local);
    socket->open();
    return socket;
}

/// Does nothing if the socket has closed.
void with_socket(const char* function, skynet_context* context, SocketId id, auto use) {
    CApi::call(function, context, [&](CApi& api) {
        if (const auto socket = api.sockets().find(id)) use(*socket);
    });
}

/// `write` returns whether the socket took the bytes. A block that was given is freed in every case.
int write_with(const char* function, skynet_context* context, const socket_sendbuffer& buffer, auto write) {
    using Kind = socket_sendbuffer::Kind;
    auto* bytes = static_cast<char*>(const_cast<void*>(buffer.bytes));
    const OwnedBytes block(buffer.kind == Kind::given ? bytes : nullptr);
    return CApi::call(function, context, refused, [&](CApi& api) {
        if (buffer.kind != Kind::given && buffer.kind != Kind::lent) {
            throw Error("the buffer must be SOCKET_BUFFER_MEMORY or SOCKET_BUFFER_RAWPOINTER, with its size");
        }
        const auto socket = api.sockets().find(buffer.id);
        return socket && write(*socket, std::string_view(bytes, buffer.size)) ? 0 : refused;
    });
}

socket_info info_of(const Sockets::Entry& entry, socket_info* next) {
    static constexpr auto types = std::to_array<std::string_view>({"UNKNOWN", "LISTEN", "TCP", "UDP", "BIND"});
    const auto hundredths = [](Nanoseconds time) { return static_cast<std::uint64_t>(time / Milliseconds(10)); };
    const auto [type, address, counts] = entry.socket->describe();
    socket_info info{.id = entry.socket->id(),
                     .type = static_cast<int>(std::find(types.begin(), types.end(), type) - types.begin()),
                     .owner = static_cast<std::uint32_t>(entry.owner),
                     .bytes_read = counts.bytes_read,
                     .bytes_written = counts.bytes_written,
                     .read_at = hundredths(counts.read_at),
                     .written_at = hundredths(counts.written_at),
                     .unsent = static_cast<std::int64_t>(counts.unsent),
                     .is_reading = counts.reading,
                     .is_writing = counts.unsent != 0,
                     .address = {},
                     .next = next};
    address.copy(info.address.data(), info.address.size() - 1);
    return info;
}

}  // namespace

extern "C" {

int skynet_socket_listen(skynet_context* context, const char* host, int port, int backlog) {
    return open_with(__func__, context, [&](Sockets& sockets, Address owner) {
        const Endpoint where = endpoint_of(host, port);
        auto socket = sockets.add<net::ListenSocket>(owner);
        socket->listen(where, backlog);
        return socket;
    });
}

int skynet_socket_connect(skynet_context* context, const char* host, int port) {
    return open_with(__func__, context, [&](Sockets& sockets, Address owner) {
        const std::uint16_t number = port_of(port);
        auto socket = sockets.add<net::StreamSocket>(owner);
        socket->connect(text_at(host), number, raw);
        return socket;
    });
}

int skynet_socket_bind(skynet_context* context, int descriptor) {
    return open_with(__func__, context, [&](Sockets& sockets, Address owner) {
        auto socket = sockets.add<net::StreamSocket>(owner);
        socket->bind(descriptor, raw);
        return socket;
    });
}

void skynet_socket_start(skynet_context* context, SocketId id) {
    CApi::call(__func__, context, [&](CApi& api) { api.sockets().start(id, address_of(context), raw); });
}

void skynet_socket_pause(skynet_context* context, SocketId id) {
    with_socket(__func__, context, id, [](net::Socket& socket) { socket.pause(); });
}

void skynet_socket_close(skynet_context* context, SocketId id) {
    with_socket(__func__, context, id, [](net::Socket& socket) { socket.close(true); });
}

void skynet_socket_shutdown(skynet_context* context, SocketId id) {
    with_socket(__func__, context, id, [](net::Socket& socket) { socket.close(false); });
}

/// Every TCP socket has TCP_NODELAY already.
void skynet_socket_nodelay(skynet_context* /*context*/, SocketId /*id*/) {}

int skynet_socket_sendbuffer(skynet_context* context, socket_sendbuffer* buffer) {
    return write_with(__func__, context, *buffer,
                      [](net::Socket& socket, std::string_view bytes) { return socket.write(bytes, false); });
}

int skynet_socket_sendbuffer_lowpriority(skynet_context* context, socket_sendbuffer* buffer) {
    return write_with(__func__, context, *buffer,
                      [](net::Socket& socket, std::string_view bytes) { return socket.write(bytes, true); });
}

int skynet_socket_udp(skynet_context* context, const char* host, int port) {
    return open_with(__func__, context, [&](Sockets& sockets, Address owner) {
        return open_udp(sockets, owner, endpoint_of(host, port));
    });
}

int skynet_socket_udp_listen(skynet_context* context, const char* host, int port) {
    return skynet_socket_udp(context, host, port);
}

int skynet_socket_udp_dial(skynet_context* context, const char* host, int port) {
    return open_with(__func__, context, [&](Sockets& sockets, Address owner) {
        const Endpoint target = endpoint_of(host, port);
        auto socket = open_udp(sockets, owner, Endpoint(std::string(target.number().size(), '\0'), 0));
        socket->set_target(target);
        return socket;
    });
}

int skynet_socket_udp_connect(skynet_context* context, SocketId id, const char* host, int port) {
    return CApi::call(__func__, context, refused, [&](CApi& api) {
        const auto socket = std::dynamic_pointer_cast<DatagramSocket>(api.sockets().find(id));
        if (!socket) throw Error("{} is not an open UDP socket", static_cast<int>(id));
        socket->set_target(endpoint_of(host, port));
        return 0;
    });
}

int skynet_socket_udp_sendbuffer(skynet_context* context, const char* address, socket_sendbuffer* buffer) {
    return write_with(__func__, context, *buffer, [&](net::Socket& socket, std::string_view bytes) {
        auto* udp = dynamic_cast<DatagramSocket*>(&socket);
        return udp != nullptr &&
               udp->send_to(DatagramSocket::unpack_address(DatagramSocket::address_at(address)), bytes);
    });
}

const char* skynet_socket_udp_address(SocketEvent* event, int* size) {
    if (event->kind != SocketEvent::Kind::datagram) return nullptr;
    const std::string_view address = DatagramSocket::address_at(event->block + event->number);
    *size = static_cast<int>(address.size());
    return address.data();
}

socket_info* skynet_socket_info() {
    socket_info* list = nullptr;
    CApi::call(__func__, nullptr, [&](CApi& api) {
        for (const Sockets::Entry& entry : api.sockets().list()) list = new socket_info(info_of(entry, list));
    });
    return list;
}

void socket_info_release(socket_info* list) {
    while (list != nullptr) delete std::exchange(list, list->next);
}

}  // extern "C"

}  // namespace skyloom::native
