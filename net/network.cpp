#include "net/network.h"

#include <algorithm>
#include <thread>

#include "framework/core/text/error.h"
#include "net/delayed_transport.h"
#include "net/link_delay.h"
#include "net/look_up.h"
#include "net/socket_thread.h"

namespace skyloom::net {

namespace {

constexpr std::int64_t mebibyte = 1 << 20;
constexpr int lookup_threads = 4;
constexpr int file_threads = 2;

std::unique_ptr<Backend> make_backend(Node& node, Network::Kind kind) {
    if (kind == Network::Kind::memory) return memory_backend(node);
    return system_backend(node, node.settings().integer("socket_thread", 1, 1, 256));
}

void answer_look_up(const std::string& host, std::uint16_t port, const Network::Resolved& resolved) {
    std::vector<Endpoint> endpoints;
    try {
        endpoints = look_up(host, port);
    } catch (const Error& error) {
        return resolved({}, error.what());
    }
    resolved(std::move(endpoints), {});
}

}  // namespace

Network::Network(Node& node, Kind kind)
    : node_(node),
      kind_(kind),
      budget_(node.settings().integer("socket_total_bytes", 128 * mebibyte, mebibyte, INT64_MAX)),
      link_delay_(LinkDelay::of(node)),
      backend_(make_backend(node, kind)) {}

Network::~Network() {  // NOLINT(bugprone-exception-escape): Asio, out of memory
    {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
    }
    lookups_.reset();
    file_jobs_.reset();

    if (kind_ == Kind::system) drain();
    backend_->stop();
    for (const auto& connection : all_connections()) connection->end({});
}

// It polls, since the system tells nobody when a peer acknowledges the last bytes.
void Network::drain() {
    constexpr std::chrono::seconds longest(10);
    constexpr std::chrono::seconds longest_stall(2);
    const auto closing = all_connections();
    for (const auto& connection : closing) connection->close(close_code::going_away);

    const auto began = std::chrono::steady_clock::now();
    auto progressed = began;
    for (std::size_t before = SIZE_MAX;; std::this_thread::sleep_for(Milliseconds(5))) {
        std::size_t left = 0;
        for (const auto& connection : closing) left += connection->undelivered();
        const auto now = std::chrono::steady_clock::now();
        const bool is_delayed = link_delay_ && link_delay_->has_in_flight(Direction::to_client);
        if (left < std::exchange(before, left) || is_delayed) progressed = now;
        if ((left == 0 && !is_delayed) || now > began + longest || now > progressed + longest_stall) return;
    }
}

std::unique_ptr<Listener> Network::listen(const Endpoint& where, int backlog, ConnectionLimits limits,
                                          Accepted accepted, LinkDelay* delay) {
    auto accept = [this, limits, delay, accepted = std::move(accepted)](RawConnection raw) {
        if (delay != nullptr) raw.transport = delayed_transport(std::move(raw.transport), *raw.loop, *delay);
        const auto connection = adopt(std::move(raw), limits);
        try {
            accepted(connection);
        } catch (const std::exception& error) {
            connection->abort(error.what());
        }
    };
    try {
        return backend_->listen(where, backlog, std::move(accept));
    } catch (const std::system_error& error) {
        std::string cause = error.code().message();
        cause[0] = static_cast<char>(std::tolower(cause[0]));
        throw Error("cannot listen on {}: {}", where.text(), cause);
    }
}

void Network::connect(std::string host, std::uint16_t port, ConnectionLimits limits, Connected connected) {
    auto dial = [this, limits, connected = std::move(connected)](std::vector<Endpoint> found,
                                                                 std::string_view failure) {
        if (found.empty()) {
            return backend_->next_loop().post([connected, error = std::string(failure)] { connected(nullptr, error); });
        }
        backend_->dial(std::move(found), [this, limits, connected](RawConnection raw, std::string_view error) {
            connected(raw.transport ? adopt(std::move(raw), limits) : nullptr, error);
        });
    };
    resolve(std::move(host), port, std::move(dial));
}

void Network::resolve(std::string host, std::uint16_t port, Resolved resolved) {
    if (const auto endpoint = Endpoint::parse(host, port)) {
        std::vector endpoints{*endpoint};
        if (host == "localhost") endpoints.emplace_back(*Endpoint::parse("::1", port));
        return resolved(std::move(endpoints), {});
    }
    post_job(lookups_, "names", lookup_threads, [this, host = std::move(host), port, resolved = std::move(resolved)] {
        if (!stopping_) answer_look_up(host, port, resolved);
    });
}

SocketThread& Network::next_socket_thread() {
    if (kind_ != Kind::system) throw Error("a network in memory has only TCP");
    return static_cast<SocketThread&>(backend_->next_loop());
}

void Network::post_file_job(Task job) { post_job(file_jobs_, "files", file_threads, std::move(job)); }

void Network::post_job(std::unique_ptr<JobQueue>& queue, const char* name, int threads, Task job) {
    const std::lock_guard lock(mutex_);
    if (stopping_) return;
    if (!queue) queue = node_.executor().make_job_queue(name, threads);
    queue->post(std::move(job));
}

std::shared_ptr<Connection> Network::adopt(RawConnection raw, ConnectionLimits limits) {
    auto connection = std::make_shared<Connection>(*this, std::move(raw), limits);
    connection->update_watch();  // No other thread has it yet.
    const std::lock_guard lock(mutex_);
    connection->serial = ++last_serial_;
    connections_.insert(connection);
    return connection;
}

void Network::release(const std::shared_ptr<Connection>& connection) {
    const std::lock_guard lock(mutex_);
    connections_.erase(connection);
}

std::vector<std::shared_ptr<Connection>> Network::all_connections() {
    const std::lock_guard lock(mutex_);
    std::vector<std::shared_ptr<Connection>> all(connections_.begin(), connections_.end());
    std::ranges::sort(all, {}, &Connection::serial);
    return all;
}

}  // namespace skyloom::net
