#include "services/skynet/socket/listen_socket.h"

#include "services/skynet/socket/sockets.h"
#include "services/skynet/socket/stream_socket.h"

namespace skyloom::net {

void ListenSocket::listen(const Endpoint& where, int backlog) {
    const auto accepted = [weak = weak_from_this()](const std::shared_ptr<Connection>& connection) {
        const auto self = weak.lock();
        self ? self->accept(connection) : connection->abort({});
    };
    const std::lock_guard lock(mutex_);
    try {
        listener_ = sockets().network().listen(where, backlog, limits(), accepted);
    } catch (...) {
        sockets().remove(id());
        throw;
    }
    report(service_, Kind::connected, listener_->endpoint().port(), listener_->endpoint().host());
}

void ListenSocket::accept(const std::shared_ptr<Connection>& connection) {
    const std::lock_guard lock(mutex_);
    if (!listener_) return connection->abort({});
    ++statistics_.bytes_read;
    statistics_.read_at = node().clock().now();
    const auto client = sockets().add<StreamSocket>(service_);
    client->attach(connection);
    if (!report(service_, Kind::accepted, static_cast<std::int64_t>(client->id()), host_and_port(connection->peer()))) {
        client->close(false);
    }
}

void ListenSocket::start(Address service, Mode /*mode*/) {
    const std::lock_guard lock(mutex_);
    service_ = service;
    report(service, listener_ ? Kind::connected : Kind::error, 0, listener_ ? "start" : "invalid socket");
    if (listener_) listener_->start();
}

void ListenSocket::pause() {
    const std::lock_guard lock(mutex_);
    if (listener_) listener_->pause();
}

Address ListenSocket::close(bool /*flush*/) {
    const std::lock_guard lock(mutex_);
    if (!listener_) return Address::none;
    listener_.reset();
    sockets().remove(id());
    report(service_, Kind::closed);
    return service_;
}

Socket::Description ListenSocket::describe() const {
    const std::lock_guard lock(mutex_);
    return {"LISTEN", listener_ ? host_and_port(listener_->endpoint()) : "", statistics_};
}

}  // namespace skyloom::net
