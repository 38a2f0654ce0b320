#pragma once

#include <memory>

#include "net/descriptor.h"
#include "net/transport.h"

namespace boost::asio {
class io_context;
}

namespace skyloom::net {

/// A thread that runs an Asio context. Any thread.
class SocketThread final : public Loop {
public:
    explicit SocketThread(Node& node);
    ~SocketThread() override;

    void post(Task task) override;
    void after(Milliseconds delay, Task task) override;
    Nanoseconds rough_time() const override;
    std::span<char> read_buffer() override;

    boost::asio::io_context& context();
    void stop();

private:
    friend class WatchedDescriptor;
    class State;

    int epoll(bool is_patient) const;

    Nanoseconds started_at_;
    std::unique_ptr<State> state_;
};

/// A descriptor whose readiness a socket thread reports. One thread at a time; it is destroyed on the socket thread,
/// in a task.
class WatchedDescriptor {
public:
    WatchedDescriptor(SocketThread& thread, Descriptor descriptor)
        : thread_(thread), epoll_(thread.epoll(false)), descriptor_(std::move(descriptor)) {}
    WatchedDescriptor(const WatchedDescriptor&) = delete;
    WatchedDescriptor& operator=(const WatchedDescriptor&) = delete;
    ~WatchedDescriptor();

    int get() const { return descriptor_.get(); }
    /// Returns an `errno`, or 0. It is `EPERM` for a file, which is always ready.
    int watch(Watcher& watcher, Readiness wanted);
    /// After `watch`. See `Transport::set_patient`.
    void set_patient(bool is_patient);

private:
    int control(int epoll, int operation, Readiness wanted) const;

    SocketThread& thread_;
    int epoll_;
    Descriptor descriptor_;
    Readiness wanted_;
    /// Null until it is in a set.
    Watcher* watcher_ = nullptr;
};

}  // namespace skyloom::net
