// TCP on the operating system's sockets.
#include <algorithm>
#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>

#include "framework/core/text/error.h"
#include "net/descriptor_transport.h"
#include "net/rate.h"

namespace skyloom::net {

namespace {

using boost::asio::ip::tcp;
using boost::system::error_code;

tcp::endpoint to_asio(const Endpoint& endpoint) {
    tcp::endpoint converted;
    std::memcpy(converted.data(), endpoint.data(), endpoint.size());
    return converted;
}

/// Asio's own `open` would let a child process inherit the socket. Writes are gathered already, so Nagle's algorithm
/// could only delay them. Accepted sockets inherit both options.
template <typename Socket>
void open_for(Socket& socket, const Endpoint& endpoint, error_code& error) {
    const int number = ::socket(endpoint.family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (number < 0) return error.assign(errno, boost::system::system_category());
    socket.assign(to_asio(endpoint).protocol(), number, error);
    if (error) ::close(number);
    if (!error) socket.set_option(tcp::no_delay(true), error);
    if (!error) socket.set_option(tcp::socket::keep_alive(true), error);
}

/// Whether an error of `accept` is about one client, and the next may be taken at once.
bool is_clients_fault(int error) {
    constexpr std::array errors{ECONNABORTED, EINTR,  EPROTO,       ENOPROTOOPT, EOPNOTSUPP,
                                ENETDOWN,     ENONET, EHOSTUNREACH, EHOSTDOWN,   ENETUNREACH};
    return std::ranges::find(errors, error) != errors.end();
}

/// The part of a listener that lives on its socket thread.
class Acceptor : public std::enable_shared_from_this<Acceptor> {
public:
    Acceptor(Node& node, Backend& backend, const Endpoint& where, int backlog, Backend::Accepted accepted)
        : node_(node), backend_(backend), accepted_(std::move(accepted)) {
        error_code error;
        open_for(socket_, where, error);
        if (!error) socket_.set_option(tcp::socket::reuse_address(true), error);
        if (!error) socket_.bind(to_asio(where), error);
        if (!error) socket_.listen(backlog, error);
        if (error) throw std::system_error(error.value(), std::generic_category());
        descriptor_ = socket_.native_handle();
        endpoint_ = Endpoint(*socket_.local_endpoint().data());
    }

    const Endpoint& endpoint() const { return endpoint_; }

    void set_wanted(bool wanted) {
        wanted_ = wanted;
        thread_.post([self = shared_from_this()] { self->await_client(); });
    }

    void close() {
        wanted_ = false;
        ::shutdown(descriptor_, SHUT_RDWR);  // Frees the port now, whatever the socket thread is doing.
        thread_.post([self = shared_from_this()] {
            error_code ignored;
            self->socket_.close(ignored);
        });
    }

private:
    void await_client() {
        if (!wanted_ || std::exchange(waiting_, true)) return;
        socket_.async_wait(tcp::socket::wait_read, [self = shared_from_this()](error_code) { self->accept_some(); });
    }

    void accept_some() {
        constexpr int max_batch = 64;
        for (int count = 0; count < max_batch && wanted_; ++count) {
            sockaddr_in6 peer{};
            socklen_t size = sizeof peer;
            auto* address = reinterpret_cast<sockaddr*>(&peer);
            Descriptor socket(accept4(descriptor_, address, &size, SOCK_NONBLOCK | SOCK_CLOEXEC));
            if (socket) {
                hand_over(std::move(socket), Endpoint(*address));
            } else if (errno == EAGAIN || !wanted_) {
                break;
            } else if (!is_clients_fault(errno)) {
                return back_off(errno);
            }
        }
        waiting_ = false;
        await_client();
    }

    void hand_over(Descriptor socket, const Endpoint& peer) {
        auto& thread = static_cast<SocketThread&>(backend_.next_loop());
        auto raw =
            std::make_shared<RawConnection>(RawConnection{socket_transport(thread, std::move(socket)), &thread, peer});
        thread.post([raw, accepted = accepted_] { accepted(std::move(*raw)); });
    }

    /// The client stays in the backlog, so the port stays ready: waiting on it would spin.
    void back_off(int error) {
        if (warnings_.admits(node_.clock().now(), {std::chrono::minutes(1)})) {
            const char* hint = error == EMFILE ? R"(; "ulimit -n" sets the limit)" : "";
            node_.log(
                Address::none,
                fmt::format("cannot accept on {}: {} (clients wait{})", endpoint_.text(), describe_error(error), hint),
                LogLevel::warn);
        }
        thread_.after(Milliseconds(100), [self = shared_from_this()] { self->accept_some(); });
    }

    Node& node_;
    Backend& backend_;
    SocketThread& thread_ = static_cast<SocketThread&>(backend_.next_loop());
    tcp::acceptor socket_{thread_.context()};
    /// For other threads, which may not touch Asio's objects.
    int descriptor_ = -1;
    Backend::Accepted accepted_;
    Endpoint endpoint_;
    std::atomic<bool> wanted_ = false;
    bool waiting_ = false;
    RateLimiter warnings_;
};

class SystemListener final : public Listener {
public:
    explicit SystemListener(std::shared_ptr<Acceptor> acceptor) : acceptor_(std::move(acceptor)) {}
    SystemListener(const SystemListener&) = delete;
    SystemListener& operator=(const SystemListener&) = delete;
    ~SystemListener() override { acceptor_->close(); }  // NOLINT(bugprone-exception-escape): Asio, out of memory

    Endpoint endpoint() const override { return acceptor_->endpoint(); }
    void start() override { acceptor_->set_wanted(true); }
    void pause() override { acceptor_->set_wanted(false); }

private:
    std::shared_ptr<Acceptor> acceptor_;
};

/// Its socket thread only.
class Dial : public std::enable_shared_from_this<Dial> {
public:
    Dial(SocketThread& thread, std::vector<Endpoint> endpoints, Backend::Dialled dialled)
        : thread_(thread), endpoints_(std::move(endpoints)), dialled_(std::move(dialled)) {}

    void attempt(std::size_t index) {
        socket_ = tcp::socket(thread_.context());
        error_code refusal;
        open_for(socket_, endpoints_[index], refusal);
        if (refusal) return finish(index, refusal);
        socket_.async_connect(to_asio(endpoints_[index]),
                              [self = shared_from_this(), index](error_code error) { self->finish(index, error); });
    }

private:
    void finish(std::size_t index, error_code error) {
        if (error && index + 1 < endpoints_.size()) return attempt(index + 1);
        if (error) return dialled_({}, describe_error(error.value()));
        Descriptor socket(socket_.release());
        dialled_({socket_transport(thread_, std::move(socket)), &thread_, endpoints_[index]}, {});
    }

    SocketThread& thread_;
    tcp::socket socket_{thread_.context()};
    std::vector<Endpoint> endpoints_;
    Backend::Dialled dialled_;
};

class SystemBackend final : public Backend {
public:
    SystemBackend(Node& node, std::size_t threads) : node_(node) {
        while (threads_.size() < threads) threads_.push_back(std::make_unique<SocketThread>(node));
    }

    std::unique_ptr<Listener> listen(const Endpoint& where, int backlog, Accepted accepted) override {
        auto acceptor = std::make_shared<Acceptor>(node_, *this, where, backlog, std::move(accepted));
        return std::make_unique<SystemListener>(std::move(acceptor));
    }

    void dial(std::vector<Endpoint> endpoints, Dialled dialled) override {
        SocketThread& thread = next_loop();
        auto dial = std::make_shared<Dial>(thread, std::move(endpoints), std::move(dialled));
        thread.post([dial = std::move(dial)] { dial->attempt(0); });
    }

    SocketThread& next_loop() override { return *threads_[turn_++ % threads_.size()]; }

    void stop() override {
        for (const auto& thread : threads_) thread->stop();
    }

private:
    Node& node_;
    std::vector<std::unique_ptr<SocketThread>> threads_;
    std::atomic<std::size_t> turn_ = 0;
};

}  // namespace

std::unique_ptr<Backend> system_backend(Node& node, std::size_t threads) {
    return std::make_unique<SystemBackend>(node, threads);
}

}  // namespace skyloom::net
