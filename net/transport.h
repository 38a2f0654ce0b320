// The layer under a connection: the system's sockets, or pipes in memory.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "framework/core/actor/node.h"
#include "net/endpoint.h"

namespace skyloom::net {

using Task = std::function<void()>;

/// Where a connection's input is handled: a socket thread, or its stand-in for a network in memory. Any thread.
class Loop {
public:
    virtual ~Loop() = default;

    /// Tasks run in the order posted.
    virtual void post(Task task) = 0;
    virtual void after(Milliseconds delay, Task task) = 0;
    /// The node's time, to within a few milliseconds, and cheap enough to ask for each message.
    virtual Nanoseconds rough_time() const = 0;
    /// One buffer for all of the loop's reads. Its own thread only.
    virtual std::span<char> read_buffer() = 0;
};

struct Readiness {
    bool read = false;
    bool write = false;
    /// The peer has gone. Reported once even to a watcher that wants nothing.
    bool broken = false;

    bool operator==(const Readiness&) const = default;
};

/// Called on its loop, repeatedly, while what it watches is ready.
class Watcher {
public:
    virtual ~Watcher() = default;
    virtual void on_ready(Readiness ready) = 0;
};

/// The outcome of a read or a write. With no bytes, no end and no error, it would have blocked.
struct Transfer {
    std::size_t size = 0;
    bool ended = false;
    int error = 0;
};

/// A stream of bytes that never blocks. It is read and destroyed on its loop, and the rest may be called by one
/// other thread at a time. Its watcher must outlive it.
class Transport {
public:
    virtual ~Transport() = default;

    virtual Transfer read(std::span<char> buffer) = 0;
    virtual Transfer write(std::span<const std::string_view> pieces) = 0;
    /// Returns an `errno`, or 0. Only the first call can fail.
    virtual int watch(Watcher& watcher, Readiness wanted) = 0;
    /// While it is patient, a busy loop may report its readiness a few milliseconds late, together with that of others.
    /// Only on its loop.
    virtual void set_patient(bool /*is_patient*/) {}
    /// The peer reads the end of the stream after what has been written.
    virtual void end_output() = 0;
    /// The bytes written that the peer's system has not yet acknowledged.
    virtual std::size_t in_flight() const = 0;
};

/// An accepted or dialled transport, before it becomes a `Connection`.
struct RawConnection {
    std::unique_ptr<Transport> transport;
    Loop* loop = nullptr;
    Endpoint peer;
};

/// Holds a port until it is destroyed. Any thread.
class Listener {
public:
    virtual ~Listener() = default;

    virtual Endpoint endpoint() const = 0;
    /// Until it is started, and while it is paused, clients wait in the backlog.
    virtual void start() = 0;
    virtual void pause() = 0;
};

/// Accepts and dials. Callbacks run on the connection's loop, even just after their listener has gone. Any thread.
class Backend {
public:
    using Accepted = std::function<void(RawConnection raw)>;
    /// On failure `raw` has no transport.
    using Dialled = std::function<void(RawConnection raw, std::string_view error)>;

    virtual ~Backend() = default;

    /// Throws a `std::system_error`.
    virtual std::unique_ptr<Listener> listen(const Endpoint& where, int backlog, Accepted accepted) = 0;
    /// Tries the endpoints in turn.
    virtual void dial(std::vector<Endpoint> endpoints, Dialled dialled) = 0;
    /// Round robin.
    virtual Loop& next_loop() = 0;
    /// Ends the loops. No task runs after it.
    virtual void stop() = 0;
};

std::unique_ptr<Backend> system_backend(Node& node, std::size_t threads);
/// Its one loop is a service of `node`, started on first use.
std::unique_ptr<Backend> memory_backend(Node& node);

}  // namespace skyloom::net
