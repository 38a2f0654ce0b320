#pragma once

#include <atomic>
#include <memory>
#include <vector>

namespace skyloom {

class FlushScope;

/// Something that gathers output, such as a connection. Any thread.
class Flushable : public std::enable_shared_from_this<Flushable> {
public:
    virtual ~Flushable() = default;

    /// Sends what has been gathered. Two threads may call it at once.
    virtual void flush() noexcept = 0;

    /// Calls `flush` once when this thread's scope next flushes, or at once if the thread has none.
    void flush_soon();

private:
    friend FlushScope;
    std::atomic<const FlushScope*> waits_in_ = nullptr;
};

/// Holds back the flushes of its thread. A worker has one, and flushes it after each turn. Its own thread only.
class FlushScope {
public:
    FlushScope();
    FlushScope(const FlushScope&) = delete;
    FlushScope& operator=(const FlushScope&) = delete;
    ~FlushScope();

    void flush() {
        if (!waiting_.empty()) flush_waiting();
    }

private:
    friend Flushable;
    void flush_waiting();

    FlushScope* outer_;
    std::vector<std::shared_ptr<Flushable>> waiting_;
};

}  // namespace skyloom
