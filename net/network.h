#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <unordered_set>

#include "net/connection.h"

namespace skyloom::net {

class LinkDelay;
class SocketThread;

/// A node's socket threads and all its connections. Make it after the node, and destroy it after `Node::close`:
/// that closes what is still open, and gives unsent bytes a moment to leave. Any thread.
class Network {
public:
    enum class Kind {
        system,
        /// No socket and no thread: `connect` reaches this network's own listeners by port, and the handlers run in
        /// a service of the node, on its clock. For a node on the `SteppedExecutor`.
        memory,
    };

    using Accepted = std::function<void(const std::shared_ptr<Connection>& connection)>;
    /// On failure the connection is null.
    using Connected = std::function<void(const std::shared_ptr<Connection>& connection, std::string_view error)>;
    /// On failure there are no endpoints.
    using Resolved = std::function<void(std::vector<Endpoint> endpoints, std::string_view error)>;

    /// Reads the keys `socket_thread` and `socket_total_bytes`, and throws on a bad value.
    explicit Network(Node& node, Kind kind = Kind::system);
    ~Network();  // NOLINT(bugprone-exception-escape): Asio, out of memory

    /// Opens a raw port; `Server` is the usual way to listen. Throws an `Error` that names the address and the cause.
    /// Both callbacks run on the new connection's socket thread. It is paused and has no handler or framing yet.
    /// With a `delay`, the port's connections are held back by it.
    std::unique_ptr<Listener> listen(const Endpoint& where, int backlog, ConnectionLimits limits, Accepted accepted,
                                     LinkDelay* delay = nullptr);
    void connect(std::string host, std::uint16_t port, ConnectionLimits limits, Connected connected);

    /// Calls `resolved` at once for a numeric address, and otherwise on a resolver thread.
    void resolve(std::string host, std::uint16_t port, Resolved resolved);

    Node& node() const { return node_; }
    /// For the ports that players connect to. Null without `--latency` and `--jitter`.
    LinkDelay* link_delay() const { return link_delay_.get(); }

    // Internal.
    /// Round robin. Throws for a network in memory.
    SocketThread& next_socket_thread();
    BufferBudget& budget() { return budget_; }
    /// Keeps `part` until the last handler has been called. Before the first launch only.
    void keep(std::shared_ptr<void> part) { parts_.push_back(std::move(part)); }
    /// For reading files. The job must not throw.
    void post_file_job(Task job);
    /// On the loop of `raw`: makes a connection that lives until it is released.
    std::shared_ptr<Connection> adopt(RawConnection raw, ConnectionLimits limits);
    void release(const std::shared_ptr<Connection>& connection);

private:
    void post_job(std::unique_ptr<JobQueue>& queue, const char* name, int threads, Task job);
    std::vector<std::shared_ptr<Connection>> all_connections();
    void drain();

    Node& node_;
    Kind kind_;
    BufferBudget budget_;
    /// Declared before the backend, whose waiting tasks use it.
    std::unique_ptr<LinkDelay> link_delay_;
    std::unique_ptr<Backend> backend_;
    std::vector<std::shared_ptr<void>> parts_;
    std::mutex mutex_;
    std::unordered_set<std::shared_ptr<Connection>> connections_;
    std::uint64_t last_serial_ = 0;
    std::unique_ptr<JobQueue> lookups_;
    std::unique_ptr<JobQueue> file_jobs_;
    std::atomic<bool> stopping_ = false;
};

}  // namespace skyloom::net
