#include "services/skynet/socket/datagram_socket.h"

#include <sys/socket.h>

#include "framework/core/text/error.h"
#include "services/skynet/socket/sockets.h"

namespace skyloom::net {

namespace {

/// One socket serves all its clients, so it has more credit than a connection.
constexpr std::size_t credit = std::size_t{4} << 20;
constexpr std::size_t datagram_cost = 512;
constexpr int max_batch = 64;

/// A packed address is one of these bytes, the port, and the IP address.
constexpr char version_4 = 1;
constexpr char version_6 = 2;
constexpr std::size_t number_at = 3;

Descriptor open_socket(const Endpoint& local) {
    Descriptor socket(::socket(local.family(), SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (!socket || ::bind(socket.get(), local.data(), local.size()) != 0) {
        const int error = errno;
        throw Error("cannot open a UDP socket on {}: {}", local.text(), describe_error(error));
    }
    return socket;
}

}  // namespace

class DatagramSocket::Credit final : public Receipt {
public:
    Credit(std::shared_ptr<DatagramSocket> socket, std::size_t cost) : socket_(std::move(socket)), cost_(cost) {}
    Credit(const Credit&) = delete;
    Credit& operator=(const Credit&) = delete;

    ~Credit() override {
        const std::lock_guard lock(socket_->mutex_);
        socket_->pending_ -= cost_;
        socket_->update_watch();
    }

private:
    std::shared_ptr<DatagramSocket> socket_;
    std::size_t cost_;
};

DatagramSocket::DatagramSocket(Sockets& sockets, SocketId id, Address service, const Endpoint& local)
    : Socket(sockets, id),
      thread_(sockets.network().next_socket_thread()),
      family_(local.family()),
      socket_(std::make_unique<WatchedDescriptor>(thread_, open_socket(local))),
      service_(service) {}

void DatagramSocket::open() {
    const std::lock_guard lock(mutex_);
    if (const int error = socket_->watch(*this, {.read = true})) {
        sockets().remove(id());
        throw Error("cannot open a UDP socket: {}", describe_error(error));
    }
}

bool DatagramSocket::is_reading() const { return !paused_ && !closed_ && pending_ < credit; }

void DatagramSocket::update_watch() {
    if (!closed_) socket_->watch(*this, {.read = is_reading()});
}

void DatagramSocket::on_ready(Readiness /*ready*/) {
    const std::span<char> buffer = thread_.read_buffer();
    for (int count = 0; count < max_batch; ++count) {
        std::unique_lock lock(mutex_);
        if (!is_reading()) return update_watch();
        sockaddr_in6 from{};
        socklen_t from_size = sizeof from;
        auto* address = reinterpret_cast<sockaddr*>(&from);
        const ssize_t got = ::recvfrom(socket_->get(), buffer.data(), buffer.size(), 0, address, &from_size);
        if (got < 0) return;

        const auto size = static_cast<std::size_t>(got);
        const SocketEvent event{Kind::datagram, id(), static_cast<std::int32_t>(got)};
        auto message = event.message({buffer.data(), size}, pack_address(Endpoint(*address)));
        message->receipt = std::make_unique<Credit>(shared_from_this(), size + datagram_cost);
        pending_ += size + datagram_cost;
        statistics_.bytes_read += size;
        statistics_.read_at = node().clock().now();
        const Address service = service_;
        lock.unlock();
        node().post(service, message);
    }
}

void DatagramSocket::set_target(const Endpoint& target) {
    if (target.family() != family_)
        throw Error("this UDP socket cannot reach {}: one is IPv4, one IPv6", target.text());
    const std::lock_guard lock(mutex_);
    target_ = target;
}

bool DatagramSocket::write(std::string_view bytes, bool /*low_priority*/) {
    std::unique_lock lock(mutex_);
    const std::optional<Endpoint> target = target_;
    lock.unlock();
    return target && send_to(*target, bytes);
}

bool DatagramSocket::send_to(const Endpoint& to, std::string_view bytes) {
    const std::lock_guard lock(mutex_);
    if (closed_ || ::sendto(socket_->get(), bytes.data(), bytes.size(), 0, to.data(), to.size()) < 0) return false;
    statistics_.bytes_written += bytes.size();
    statistics_.written_at = node().clock().now();
    return true;
}

void DatagramSocket::start(Address service, Mode /*mode*/) {
    const std::lock_guard lock(mutex_);
    service_ = service;
    paused_ = false;
    report(service, closed_ ? Kind::error : Kind::connected, 0, closed_ ? "invalid socket" : "transfer");
    update_watch();
}

void DatagramSocket::pause() {
    const std::lock_guard lock(mutex_);
    paused_ = true;
    update_watch();
}

Address DatagramSocket::close(bool /*flush*/) {
    sockets().remove(id());
    const std::lock_guard lock(mutex_);
    if (std::exchange(closed_, true)) return Address::none;
    thread_.post([this, self = shared_from_this()] {
        const std::lock_guard on_thread(mutex_);
        socket_.reset();
        report(service_, Kind::closed);
    });
    return service_;
}

Socket::Description DatagramSocket::describe() const {
    const std::lock_guard lock(mutex_);
    Description description{"UDP", target_ ? host_and_port(*target_) : "", statistics_};
    description.statistics.reading = is_reading();
    return description;
}

std::string DatagramSocket::pack_address(const Endpoint& endpoint) {
    const std::uint16_t port = endpoint.port();
    const char version = endpoint.family() == AF_INET ? version_4 : version_6;
    return std::string{version, static_cast<char>(port >> 8U), static_cast<char>(port)}.append(endpoint.number());
}

std::string_view DatagramSocket::address_at(const char* bytes) {
    if (*bytes != version_4 && *bytes != version_6) return {};
    return {bytes, number_at + (*bytes == version_4 ? sizeof(in_addr) : sizeof(in6_addr))};
}

Endpoint DatagramSocket::unpack_address(std::string_view bytes) {
    if (bytes.size() != number_at + sizeof(in_addr) && bytes.size() != number_at + sizeof(in6_addr)) {
        throw Error("this is not the address of a UDP sender");
    }
    return {bytes.substr(number_at), static_cast<std::uint16_t>(read_big_endian(bytes.substr(1, 2)))};
}

}  // namespace skyloom::net
