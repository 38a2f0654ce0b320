#include "net/delayed_transport.h"

#include <algorithm>
#include <deque>

#include "net/link_delay.h"
#include "net/send_queue.h"

namespace skyloom::net {

namespace {

/// The most that one connection holds. Output has room for seconds of large state frames, so that the delay alone
/// leaves nothing unsent in the connection.
constexpr std::size_t max_delayed_input = std::size_t{256} << 10;
constexpr std::size_t max_delayed_output = std::size_t{4} << 20;
/// How long the peer of a connection that has ended may take to read the rest, once that is due.
constexpr Milliseconds last_read_timeout(10'000);

/// One direction: the bytes that have arrived, followed by those in flight. One thread at a time.
class DelayLine {
public:
    DelayLine(LinkDelay& delay, Direction direction) : delay_(delay), direction_(direction) {}
    DelayLine(const DelayLine&) = delete;
    DelayLine& operator=(const DelayLine&) = delete;
    ~DelayLine() { clear(); }

    std::size_t size() const { return bytes_.size(); }
    bool is_closed() const { return is_closed_; }
    /// Whether the end has arrived, and so has everything before it.
    bool has_ended() const { return is_closed_ && segments_.empty(); }
    Nanoseconds next_due() const { return segments_.empty() ? Nanoseconds::max() : segments_.front().due; }

    void push(std::string_view bytes) {
        bytes_.append(bytes);
        add_segment(bytes.size());
    }

    void close() {
        if (!std::exchange(is_closed_, true)) add_segment(0);
    }

    void advance() {
        for (const Nanoseconds now = delay_.now(); next_due() <= now; segments_.pop_front()) {
            arrived_ += segments_.front().size;
            delay_.count_in_flight(direction_, -1);
        }
    }

    /// The first of the bytes that have arrived. Empty if there are none.
    std::string_view front() const {
        std::array<std::string_view, 1> first;
        bytes_.front(first);
        return first[0].substr(0, arrived_);
    }

    void drop(std::size_t size) {
        bytes_.drop(size);
        arrived_ -= size;
    }

    void clear() {
        delay_.count_in_flight(direction_, -std::ssize(segments_));
        segments_.clear();
        bytes_.drop(bytes_.size());
        arrived_ = 0;
    }

private:
    struct Segment {
        Nanoseconds due;
        std::size_t size;
    };

    // Bytes that would overtake the last segment join it. So do those of the same millisecond, which bounds the
    // number of segments however small the writes are.
    void add_segment(std::size_t size) {
        const Nanoseconds due = delay_.next_arrival(direction_);
        if (segments_.empty() || std::chrono::ceil<Milliseconds>(segments_.back().due) < due) {
            segments_.push_back({due, size});
            delay_.count_in_flight(direction_, 1);
        } else {
            segments_.back() = {std::max(segments_.back().due, due), segments_.back().size + size};
        }
    }

    LinkDelay& delay_;
    Direction direction_;
    SendQueue bytes_;
    std::deque<Segment> segments_;
    std::size_t arrived_ = 0;
    bool is_closed_ = false;
};

/// Moves bytes between the inner transport and two delay lines. Its tasks keep it alive after `release`, until the
/// output has left. The same threads as for a `Transport`.
class DelayedStream final : public Watcher, public std::enable_shared_from_this<DelayedStream> {
public:
    DelayedStream(std::unique_ptr<Transport> inner, Loop& loop, LinkDelay& delay)
        : loop_(loop), delay_(delay), inner_(std::move(inner)) {}

    Transfer read(std::span<char> buffer) {
        const std::lock_guard lock(mutex_);
        const std::size_t size = input_.front().copy(buffer.data(), buffer.size());
        input_.drop(size);
        if (size > 0 || !input_.has_ended()) return {.size = size};
        return {.ended = read_error_ == 0, .error = read_error_};
    }

    Transfer write(std::span<const std::string_view> pieces) {
        const std::lock_guard lock(mutex_);
        // The writer must not learn that the peer has gone before the reader could.
        if (write_error_ != 0 && input_.has_ended()) return {.error = write_error_};
        const std::size_t before = output_.size();
        for (const std::string_view piece : pieces) {
            if (takes_output()) output_.push(piece.substr(0, max_delayed_output - output_.size()));
        }
        schedule();
        return {.size = output_.size() - before};
    }

    int watch(Watcher& watcher, Readiness wanted) {
        const std::lock_guard lock(mutex_);
        const bool is_first = std::exchange(watcher_, &watcher) == nullptr;
        wanted_ = wanted;
        schedule();
        return is_first ? watch_inner() : 0;
    }

    void end_output() {
        const std::lock_guard lock(mutex_);
        output_.close();
        schedule();
    }

    std::size_t in_flight() const {
        const std::lock_guard lock(mutex_);
        return output_.size() + inner_->in_flight();
    }

    /// The watcher has gone. The inner transport closes once the output has left.
    void release() {
        const std::lock_guard lock(mutex_);
        is_released_ = true;
        input_.clear();
        output_.close();
        schedule();
        if (output_.size() == 0) return;
        loop_.after(delay_.longest(Direction::to_client) + last_read_timeout,
                    [self = shared_from_this()] { self->close_inner(); });
    }

private:
    void on_ready(Readiness inner_ready) override {
        std::unique_lock lock(mutex_);
        if (!inner_) return;
        if (inner_ready.read || inner_ready.broken) receive();
        input_.advance();
        output_.advance();
        send();
        if (const Readiness ready = readiness(); ready != Readiness{}) {
            has_reported_broken_ |= ready.broken;
            Watcher& watcher = *watcher_;
            lock.unlock();
            watcher.on_ready(ready);
            lock.lock();
        }
        watch_inner();
        schedule();
    }

    /// In a task, as the inner transport must not be destroyed while its loop reports to watchers.
    void close_inner() {
        const std::lock_guard lock(mutex_);
        inner_.reset();
        input_.clear();
        output_.clear();
    }

    // The rest is called with the mutex held.

    bool takes_input() const { return !input_.is_closed() && input_.size() < max_delayed_input; }
    /// A peer that does not read must show in the connection's unsent bytes.
    bool takes_output() const { return !is_blocked_ && output_.size() < max_delayed_output; }
    bool has_sent_all() const { return output_.has_ended() && output_.size() == 0; }
    int watch_inner() { return inner_->watch(*this, {.read = takes_input(), .write = is_blocked_}); }

    Readiness readiness() const {
        if (is_released_) return {};
        return {.read = wanted_.read && (!input_.front().empty() || input_.has_ended()),
                .write = wanted_.write && takes_output(),
                .broken = read_error_ != 0 && input_.has_ended() && !has_reported_broken_};
    }

    void receive() {
        if (!takes_input()) return;
        const std::span<char> buffer = loop_.read_buffer();
        const Transfer got = inner_->read(buffer.first(std::min(buffer.size(), max_delayed_input - input_.size())));
        read_error_ = got.error;
        if (got.ended || got.error != 0) input_.close();
        // Input is read even after `release`, since closing a socket with unread input resets it.
        if (got.size > 0 && !is_released_) input_.push({buffer.data(), got.size});
    }

    void send() {
        is_blocked_ = false;
        while (!is_blocked_ && !output_.front().empty()) {
            const std::array bytes{output_.front()};
            const Transfer sent = write_error_ == 0 ? inner_->write(bytes) : Transfer{.error = write_error_};
            write_error_ = sent.error;
            is_blocked_ = sent.size == 0 && sent.error == 0;
            output_.drop(sent.error == 0 ? sent.size : bytes[0].size());
        }
        if (has_sent_all() && !std::exchange(has_sent_end_, true)) inner_->end_output();
    }

    void schedule() {
        if (is_released_ && has_sent_all()) return loop_.post([self = shared_from_this()] { self->close_inner(); });
        const Nanoseconds now = delay_.now();
        const Nanoseconds due = readiness() != Readiness{} ? now : std::min(input_.next_due(), output_.next_due());
        if (due >= wake_at_) return;
        wake_at_ = due;
        Task wake = [self = shared_from_this(), due] {
            if (const std::lock_guard lock(self->mutex_); self->wake_at_ == due) self->wake_at_ = Nanoseconds::max();
            self->on_ready({});
        };
        if (due <= now) return loop_.post(std::move(wake));
        loop_.after(std::chrono::ceil<Milliseconds>(due - now), std::move(wake));
    }

    Loop& loop_;
    LinkDelay& delay_;
    mutable std::mutex mutex_;
    std::unique_ptr<Transport> inner_;
    DelayLine input_{delay_, Direction::to_server};
    DelayLine output_{delay_, Direction::to_client};
    Watcher* watcher_ = nullptr;
    Readiness wanted_;
    /// When the earliest waiting task runs.
    Nanoseconds wake_at_ = Nanoseconds::max();
    int read_error_ = 0;
    int write_error_ = 0;
    /// The inner transport has refused bytes that are due.
    bool is_blocked_ = false;
    bool has_sent_end_ = false;
    bool has_reported_broken_ = false;
    bool is_released_ = false;
};

class DelayedTransport final : public Transport {
public:
    explicit DelayedTransport(std::shared_ptr<DelayedStream> stream) : stream_(std::move(stream)) {}
    DelayedTransport(const DelayedTransport&) = delete;
    DelayedTransport& operator=(const DelayedTransport&) = delete;
    ~DelayedTransport() override { stream_->release(); }  // NOLINT(bugprone-exception-escape): out of memory

    Transfer read(std::span<char> buffer) override { return stream_->read(buffer); }
    Transfer write(std::span<const std::string_view> pieces) override { return stream_->write(pieces); }
    int watch(Watcher& watcher, Readiness wanted) override { return stream_->watch(watcher, wanted); }
    void end_output() override { stream_->end_output(); }
    std::size_t in_flight() const override { return stream_->in_flight(); }

private:
    std::shared_ptr<DelayedStream> stream_;
};

}  // namespace

std::unique_ptr<Transport> delayed_transport(std::unique_ptr<Transport> inner, Loop& loop, LinkDelay& delay) {
    return std::make_unique<DelayedTransport>(std::make_shared<DelayedStream>(std::move(inner), loop, delay));
}

}  // namespace skyloom::net
