#include "services/skynet/socket/stream_socket.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "framework/core/actor/packed.h"
#include "framework/core/text/error.h"
#include "net/descriptor_transport.h"
#include "services/skynet/socket/sockets.h"

namespace skyloom::net {

namespace {

/// How long an unowned socket waits to be started, once its peer or its last owner has gone.
constexpr std::chrono::seconds handover_timeout(30);

bool is_socket_that_never_blocks(int descriptor) {
    struct stat status {};
    return fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode) &&
           (fcntl(descriptor, F_GETFL) & O_NONBLOCK) != 0;
}

}  // namespace

void StreamSocket::attach(const std::shared_ptr<Connection>& connection) {
    const std::lock_guard lock(mutex_);
    connection->set_handler(shared_from_this());
    connection_ = connection;
    if (!arrived_.empty()) connection->write(std::exchange(arrived_, {}));
    connected_.store(connection.get(), std::memory_order_release);
    if (closed_) connection->close();
}

void StreamSocket::connect(std::string_view host, std::uint16_t port, Mode mode) {
    host_ = host;
    claimed_ = true;
    paused_ = false;
    auto connected = [this, self = shared_from_this(), mode](const auto& connection, std::string_view error) {
        if (connection) return open(connection, mode, connection->peer().host());
        sockets().remove(id());
        const std::lock_guard lock(mutex_);
        if (!std::exchange(ended_, true)) report(service_, Kind::error, 0, error);
    };
    sockets().network().connect(host_, port, limits(), std::move(connected));
}

void StreamSocket::bind(int descriptor, Mode mode) {
    claimed_ = is_file_ = true;
    paused_ = false;
    auto copy = std::make_shared<Descriptor>(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
    if (!*copy) {
        report(service_, Kind::error, 0, describe_error(errno));
        return sockets().remove(id());
    }
    SocketThread& thread = sockets().network().next_socket_thread();
    thread.post([this, self = shared_from_this(), &thread, copy, mode] {
        const auto transport = is_socket_that_never_blocks(copy->get()) ? socket_transport : file_transport;
        RawConnection raw{transport(thread, std::move(*copy)), &thread};
        open(sockets().network().adopt(std::move(raw), limits()), mode, "binding");
    });
}

void StreamSocket::open(const std::shared_ptr<Connection>& connection, Mode mode, std::string_view text) {
    attach(connection);
    const std::lock_guard lock(mutex_);
    if (!closed_) transfer_to(service_, mode, text);
}

void StreamSocket::start(Address service, Mode mode) {
    const std::lock_guard lock(mutex_);
    if (!connection_ || closed_) {
        report(service, Kind::error, 0, "invalid socket");
        return;
    }
    const char* text = starts_++ == 0 ? "start" : "transfer";
    claimed_ = true;
    paused_ = false;
    // Not the connection's own `post`: the service waits for an answer even if the connection ends first.
    connection_->loop().post([this, self = shared_from_this(), service, mode, text] {
        const std::lock_guard on_loop(mutex_);
        if (connection_->is_open()) return transfer_to(service, mode, text);
        report(service, Kind::error, 0, "invalid socket");
    });
}

void StreamSocket::transfer_to(Address service, Mode mode, std::string_view text) {
    const Address before = std::exchange(service_, service);
    const bool is_new_owner = std::exchange(abandoned_, false) || before != service;
    if (is_new_owner) {
        wake_reader();
        limit_ = SIZE_MAX;
    } else if (mode == Mode::raw) {
        mode = mode_;  // For the current owner, the driver's start only ends a pause.
    }
    if (mode != Mode::packets) route_ = {};
    if (mode != mode_) connection_->set_framing(mode == Mode::packets ? Framing::length2 : Framing::none, UINT16_MAX);
    mode_ = mode;
    if (mode != Mode::buffered) connection_->put_back(std::exchange(arrived_, {}));
    report(service, Kind::connected, 0, text);
    if (is_new_owner && std::exchange(ended_, false)) connection_->repeat_input_end();
    update_pause();
}

void StreamSocket::pause() {
    const std::lock_guard lock(mutex_);
    paused_ = true;
    if (connection_) update_pause();
}

void StreamSocket::update_pause() {
    paused_ || arrived_.size() >= limits().credit ? connection_->pause() : connection_->resume();
}

Address StreamSocket::close(bool flush) {
    sockets().remove(id());
    const std::lock_guard lock(mutex_);
    const Address notified = ended_ ? Address::none : service_;
    closed_ = true;
    if (!connection_) {
        report_end();
    } else if (flush) {
        connection_->close();
    } else {
        connection_->abort({});
    }
    return notified;
}

void StreamSocket::orphan() {
    {
        const std::lock_guard lock(mutex_);
        if (!claimed_ && connection_) return close_unless_claimed();
    }
    close(true);
}

void StreamSocket::close_unless_claimed() {
    connection_->after(handover_timeout, [weak = weak_from_this(), starts = starts_] {
        const auto self = weak.lock();
        if (!self) return;
        std::unique_lock lock(self->mutex_);
        const bool unclaimed = self->starts_ == starts;
        lock.unlock();
        if (unclaimed) self->close(true);
    });
}

bool StreamSocket::write(std::string_view bytes, bool low_priority) {
    if (connection() == nullptr) {
        const std::lock_guard lock(mutex_);
        if (!connection_) {
            if (closed_ || arrived_.size() > limits().unsent) return false;
            arrived_ += bytes;
            return true;
        }
    }
    return low_priority ? connection()->write_low_priority(bytes) : connection()->write(bytes);
}

Socket::Description StreamSocket::describe() const {
    const std::lock_guard lock(mutex_);
    if (!connection_) return {"UNKNOWN"};
    if (is_file_) return {"BIND", "", connection_->statistics()};
    return {"TCP", host_and_port(connection_->peer()), connection_->statistics()};
}

void StreamSocket::set_route(Route route) {
    const std::lock_guard lock(mutex_);
    route_ = route;
}

StreamSocket::Taken StreamSocket::take(Address service, std::string& into) {
    const std::lock_guard lock(mutex_);
    if (!is_read_by(service)) return Taken::ended;
    if (arrived_.empty()) return ended_ ? Taken::ended : Taken::nothing;
    const bool was_full = arrived_.size() >= limits().credit;
    if (into.empty()) {
        into.swap(arrived_);
    } else {
        into += arrived_;
    }
    std::string().swap(arrived_);
    if (was_full) update_pause();
    return Taken::bytes;
}

std::optional<std::string> StreamSocket::cut_reason() const {
    const std::lock_guard lock(mutex_);
    if (!end_reason_) return "it was closed at this end";
    return end_reason_->empty() ? std::nullopt : end_reason_;
}

void StreamSocket::await(Caller reader) {
    const std::lock_guard lock(mutex_);
    if (!is_read_by(reader.address)) {
        node().reply(Address::none, reader);
        return;
    }
    wake_reader();
    reader_ = reader;
    if (!arrived_.empty() || ended_) {
        wake_reader();
    } else if (std::exchange(paused_, false)) {
        update_pause();
    }
}

bool StreamSocket::wake_reader() {
    if (reader_.session == 0) return false;
    node().reply(Address::none, std::exchange(reader_, {}));
    return true;
}

void StreamSocket::set_limit(std::size_t limit) {
    const std::lock_guard lock(mutex_);
    limit_ = limit;
}

void StreamSocket::abandon(Address service, std::string_view unused) {
    const std::lock_guard lock(mutex_);
    if (service != service_ || !connection_) return;
    arrived_.insert(0, unused);
    wake_reader();
    claimed_ = false;
    abandoned_ = true;
    limit_ = SIZE_MAX;
    if (ended_) close_unless_claimed();
}

void StreamSocket::secure(std::unique_ptr<TlsSession> session, std::string_view unused) {
    const std::lock_guard lock(mutex_);
    if (!connection_) throw Error("socket {} is not connected", static_cast<int>(id()));
    arrived_.insert(0, unused);
    auto held = std::make_shared<std::unique_ptr<TlsSession>>(std::move(session));
    connection_->post([this, self = shared_from_this(), held] {
        const std::lock_guard on_loop(mutex_);
        connection_->put_back(std::exchange(arrived_, {}));
        connection_->start_tls(std::move(*held));
        paused_ = false;
        update_pause();
    });
}

void StreamSocket::on_frame(Connection& connection, const Frame& frame) {
    const std::lock_guard lock(mutex_);
    if (mode_ == Mode::buffered) return buffer(frame.bytes);
    if (mode_ == Mode::packets && route_.to != Address::none) {
        return connection.deliver(route_.to, routed_message(frame.bytes));
    }
    const Kind kind = mode_ == Mode::raw ? Kind::data : Kind::packet;
    const auto size = static_cast<std::int32_t>(frame.bytes.size());
    connection.deliver(service_, SocketEvent{kind, id(), size}.message(frame.bytes));
}

void StreamSocket::buffer(std::string_view bytes) {
    arrived_ += bytes;
    if (arrived_.size() >= limits().credit) connection_->pause();
    if (!wake_reader() && arrived_.size() > limit_) connection_->abort("the unread bytes are past the socket's limit");
}

MessagePtr StreamSocket::routed_message(std::string_view packet) const {
    const auto number = static_cast<Session>(id());
    if (!route_.to_watchdog) return Message::copy(MessageType::client, route_.source, number, packet);
    PackWriter writer;
    writer.string("socket").string("data").integer(number).string(packet);
    return Message::copy(MessageType::lua, route_.source, 0, writer.bytes());
}

void StreamSocket::on_input_end(Connection& connection) {
    const std::lock_guard lock(mutex_);
    end_reason_ = connection.is_input_truncated() ? "TLS ended with no close_notify" : "";
    report_end();
    if (!claimed_) close_unless_claimed();
}

void StreamSocket::on_close(Connection& connection, std::string_view error) {
    sockets().remove(id());
    const std::lock_guard lock(mutex_);
    if (error.starts_with(Connection::not_reading)) {
        node().log(service_,
                   fmt::format("socket {} to {} is dropped: {} (see the config key socket_unsent_bytes)",
                               static_cast<int>(id()), connection.peer().text(), error),
                   LogLevel::warn);
    }
    if (!error.empty() && !ended_) {
        end_reason_ = error;
        report(service_, Kind::error, 0, error);
    }
    report_end();
}

void StreamSocket::report_end() {
    // A reading coroutine must wake before another coroutine's `socket.close` returns.
    if (closed_) wake_reader();
    if (!std::exchange(ended_, true)) report(service_, Kind::closed);
    wake_reader();
}

void StreamSocket::on_backlog(Connection& /*connection*/, std::size_t unsent) {
    const std::lock_guard lock(mutex_);
    report(service_, Kind::warning, static_cast<std::int64_t>((unsent + 1023) / 1024));
}

void StreamSocket::on_secured(Connection& /*connection*/) {
    const std::lock_guard lock(mutex_);
    report(service_, Kind::connected, 0, "secured");
}

}  // namespace skyloom::net
