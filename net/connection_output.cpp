// A connection's output: any thread appends under the mutex, and whichever flushes first sends it all.
#include <fmt/core.h>

#include <array>

#include "framework/core/text/error.h"
#include "net/connection.h"
#include "net/network.h"
#include "net/tls.h"
#include "net/websocket_framer.h"

namespace skyloom::net {

namespace {

/// More than this gains nothing by waiting for the end of the turn.
constexpr std::size_t most_gathered = std::size_t{64} << 10;
constexpr std::size_t first_backlog_report = std::size_t{1} << 20;

}  // namespace

bool Connection::send_as(Framing framing, std::initializer_list<std::string_view> pieces, FrameKind kind) {
    std::size_t size = 0;
    for (const std::string_view piece : pieces) size += piece.size();
    {
        const std::lock_guard lock(mutex_);
        if (!make_room(size)) return false;
        append(framing, pieces, kind, size);
        if (unsent() >= most_gathered) send_queued();
    }
    flush_soon();
    return true;
}

bool Connection::write_last(std::string_view bytes) {
    {
        const std::lock_guard lock(mutex_);
        if (blocked_ || !last_writes_.empty()) {
            if (!make_room(bytes.size())) return false;
            if (last_writes_.empty() || last_writes_.back().size() >= most_gathered) last_writes_.emplace_back();
            last_writes_.back().append(bytes);
            last_writes_size_ += bytes.size();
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

std::size_t Connection::unsent() const {
    return queue_.size() + last_writes_size_ + (tls_ ? tls_->outgoing().size() : 0);
}

bool Connection::make_room(std::size_t size) {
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

/// With the queue empty: moves into it what is to be sent next. False if there is nothing.
bool Connection::refill() {
    encrypt();
    if (queue_.empty() && !last_writes_.empty()) {
        (tls_ ? tls_->outgoing() : queue_).append(last_writes_.front());
        last_writes_size_ -= last_writes_.front().size();
        last_writes_.pop_front();
        encrypt();
    }
    if (queue_.empty() && tls_ && state_ == State::closing) tls_->finish(queue_);
    return !queue_.empty();
}

void Connection::send_queued() {
    if (state_ == State::ended) return;
    while (!blocked_ && write_error_ == 0 && (!queue_.empty() || refill())) {
        std::array<std::string_view, 16> room;
        const Transfer sent = transport_->write(queue_.front(room));
        queue_.drop(sent.size);
        bytes_written_ += sent.size;
        written_at_ = loop_.rough_time();
        write_error_ = sent.error;
        blocked_ = sent.size == 0 && sent.error == 0;
        if (blocked_) update_watch();
    }

    if (write_error_ != 0) {
        // What the peer sent before it went may still be waiting; reading will come to the end of it.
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
