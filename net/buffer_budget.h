#pragma once

#include <atomic>
#include <cstddef>

namespace skyloom::net {

/// Limits the total size of all connections' large buffers, so that many stalled clients cannot each use their own
/// limit. It counts whole MiB, so a connection that keeps up never touches it. Any thread.
class BufferBudget {
public:
    /// One buffer's part of the budget. One thread at a time.
    class Share {
    public:
        explicit Share(BufferBudget& budget) : budget_(budget) {}
        Share(const Share&) = delete;
        Share& operator=(const Share&) = delete;
        ~Share() { resize(0); }

        /// Records the buffer's size. False if it was large already and has grown, the budget is spent, and it is
        /// among the larger ones: its connection should be dropped.
        bool resize(std::size_t bytes) { return bytes / unit == units_ || recount(bytes / unit); }

    private:
        bool recount(std::size_t units);

        BufferBudget& budget_;
        std::size_t units_ = 0;
    };

    explicit BufferBudget(std::size_t bytes) : limit_(bytes / unit) {}

private:
    static constexpr std::size_t unit = std::size_t{1} << 20;

    std::size_t limit_;
    std::atomic<std::size_t> units_ = 0;
    std::atomic<std::size_t> holders_ = 0;
};

}  // namespace skyloom::net
