// A connection's output: any thread appends under the mutex, and whichever flushes first sends it all.
#include <array>

#include "framework/core/text/error.h"
#include "net/connection.h"
#include "net/tls.h"
#include "net/websocket_framer.h"

namespace skyloom::net {

namespace {

/// More than this gains nothing by waiting for the end of the turn.
constexpr std::size_t max_gathered = std::size_t{64} << 10;
constexpr std::size_t first_backlog_report = std::size_t{1} << 20;

}  // namespace

bool Connection::send_as(Framing framing, std::initializer_list<std::string_view> pieces, FrameKind kind) {
    std::size_t size = 0;
    for (const std::string_view piece : pieces) size += piece.size();
    {
        const std::lock_guard lock(mutex_);
        if (!reserve(size)) return false;
        append(framing, pieces, kind, size);
        if (unsent() >= max_gathered) send_queued();
    }
    flush_soon();
    return true;
}

bool Connection::write_low_priority(std::string_view bytes) {
    {
        const std::lock_guard lock(mutex_);
        if (blocked_ || !deferred_.empty()) {
            if (!reserve(bytes.size())) return false;
            if (deferred_.empty() || deferred_.back().size() >= max_gathered) deferred_.emplace_back();
            deferred_.back().append(bytes);
            deferred_size_ += bytes.size();
            note_backlog();
            return true;
        }
    }
    return write(bytes);
}

void Connection::ping() {
    if (is_websocket(framing_)) send({}, FrameKind::ping);
}

void Connection::when_drained(Task task) {
    const std::lock_guard lock(mutex_);
    if (state_ == State::ended) return;
    drained_ = std::move(task);
    send_queued();
}

void Connection::flush() noexcept {
    const std::lock_guard lock(mutex_);
    send_queued();
}

std::size_t Connection::unsent() const { return queue_.size() + deferred_size_ + (tls_ ? tls_->outgoing().size() : 0); }

bool Connection::reserve(std::size_t size) {
    if (!is_open() || write_error_ != 0) return false;
    const std::size_t waiting = unsent();
    if (waiting > limits_.unsent) {
        abort_locked(
            fmt::format("{}: {} bytes are unsent, past the limit of {}", not_reading, waiting, limits_.unsent));
    } else if (!share_.resize(waiting + size)) {
        abort_locked(fmt::format("{}: {} bytes are unsent, and all connections together are past socket_total_bytes",
                                 not_reading, waiting));
    }
    return is_open();
}

void Connection::append(Framing framing, std::initializer_list<std::string_view> pieces, FrameKind kind,
                        std::size_t size) {
    SendQueue& queue = tls_ ? tls_->outgoing() : queue_;
    const FrameHead head(framing, kind, size);
    queue.append(head.bytes());
    if (head.mask().empty()) {
        for (const std::string_view piece : pieces) queue.append(piece);
        return;
    }
    std::string payload;
    for (const std::string_view piece : pieces) payload.append(piece);
    websocket::apply_mask(payload, head.mask());
    queue.append(payload);
}

void Connection::encrypt() {
    if (tls_ && !tls_->encrypt(queue_)) abort_locked(tls_->error());
}

/// Moves the next bytes to send into the empty queue. False if there are none.
bool Connection::refill() {
    encrypt();
    if (queue_.empty() && !deferred_.empty()) {
        (tls_ ? tls_->outgoing() : queue_).append(deferred_.front());
        deferred_size_ -= deferred_.front().size();
        deferred_.pop_front();
        encrypt();
    }
    if (queue_.empty() && tls_ && state_ == State::closing) tls_->finish(queue_);
    return !queue_.empty();
}

void Connection::send_queued() {
    if (state_ == State::ended) return;
    while (!blocked_ && write_error_ == 0 && (!queue_.empty() || refill())) {
        std::array<std::string_view, 16> buffer;
        const Transfer sent = transport_->write(queue_.front(buffer));
        queue_.drop(sent.size);
        bytes_written_ += sent.size;
        written_at_ = loop_.rough_time();
        write_error_ = sent.error;
        blocked_ = sent.size == 0 && sent.error == 0;
        if (blocked_) update_watch();
    }

    if (write_error_ != 0) {
        // The peer's last bytes may still be unread. If so, the connection ends when reading reaches their end.
        if (input_ended_ || !is_open()) abort_locked(describe_error(write_error_));
        return;
    }
    note_backlog();
    if (blocked_) return;
    if (drained_) post(std::exchange(drained_, nullptr));
    if (state_ == State::closing && !std::exchange(output_ended_, true)) {
        transport_->end_output();
        if (input_ended_) abort_locked({});
    }
}

void Connection::note_backlog() {
    const std::size_t size = unsent();
    share_.resize(size);
    const bool grown = size >= std::max(first_backlog_report, 2 * reported_backlog_);
    if (!grown && (size != 0 || reported_backlog_ == 0)) return;
    reported_backlog_ = size;
    post([this, size] {
        if (handler_) handler_->on_backlog(*this, size);
    });
}

void Connection::update_watch() {
    if (state_ == State::ended) return;
    const Readiness wanted{.read = !input_ended_ && (takes_frames() || !is_open()), .write = blocked_};
    if (const int error = transport_->watch(*this, wanted)) abort_locked("epoll refuses it: " + describe_error(error));
}

}  // namespace skyloom::net
