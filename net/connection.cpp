// A connection's tasks, deadlines and shutdown.
#include "net/connection.h"

#include "net/network.h"
#include "net/tls.h"
#include "net/websocket_framer.h"

namespace skyloom::net {

namespace {

/// How long a closing connection waits for a peer that stops reading, and for one that has everything to hang up.
constexpr Milliseconds stall_timeout(30'000);
constexpr Milliseconds hang_up_timeout(2000);
constexpr Milliseconds linger_step(250);

constexpr Milliseconds first_deadline_check(1000);

}  // namespace

void ConnectionHandler::on_input_end(Connection& connection) { connection.close(); }

Connection::Connection(Network& network, RawConnection raw, ConnectionLimits limits)
    : network_(network),
      loop_(*raw.loop),
      peer_(raw.peer),
      limits_(limits),
      framer_(make_framer(Framing::none, 0)),
      transport_(std::move(raw.transport)),
      share_(network.budget()) {}

Connection::~Connection() = default;

Connection::Statistics Connection::statistics() const {
    const std::lock_guard lock(mutex_);
    return {.bytes_read = bytes_read_,
            .bytes_written = bytes_written_,
            .unsent = unsent(),
            .read_at = read_at_,
            .written_at = written_at_,
            .reading = takes_frames() && !input_ended_};
}

void Connection::post(Task task) { after(Milliseconds::zero(), std::move(task)); }

void Connection::after(Milliseconds delay, Task task) {
    if (state_ == State::ended) return;
    Task guarded = [weak = std::weak_ptr(shared()), task = std::move(task)] {
        const auto self = weak.lock();
        if (!self || self->state_ == State::ended) return;
        try {
            task();
        } catch (const std::exception& error) {
            self->abort(error.what());
        }
    };
    if (delay > Milliseconds::zero()) {
        loop_.after(delay, std::move(guarded));
    } else {
        loop_.post(std::move(guarded));
    }
}

void Connection::set_deadline(Milliseconds limit, const char* error) {
    const std::lock_guard lock(mutex_);
    deadline_ = network_.node().clock().now() + limit;
    deadline_error_ = error;
    if (deadline_ < deadline_check_) check_deadline_after(std::min(limit, first_deadline_check));
}

void Connection::clear_deadline() {
    const std::lock_guard lock(mutex_);
    deadline_ = Nanoseconds::max();
}

// Timers cannot be cancelled, so one timer serves all of a connection's deadlines. Its delay starts short and
// doubles, so that it does not long outlive a short connection.
void Connection::check_deadline_after(Milliseconds delay) {
    deadline_check_ = network_.node().clock().now() + delay;
    after(delay, [this, delay, check = deadline_check_] {
        const std::lock_guard lock(mutex_);
        if (check != deadline_check_) return;
        deadline_check_ = Nanoseconds::max();
        if (deadline_ == Nanoseconds::max() || !is_open()) return;
        const auto left = std::chrono::ceil<Milliseconds>(deadline_ - network_.node().clock().now());
        if (left <= Milliseconds::zero()) return abort_locked(deadline_error_);
        check_deadline_after(std::min(left, std::max(2 * delay, first_deadline_check)));
    });
}

void Connection::close(std::uint16_t code, std::string_view reason) {
    close_with(websocket::close_payload(code, reason), {});
}

void Connection::close_with(std::string_view close_payload, std::string_view error) {
    const std::lock_guard lock(mutex_);
    if (!is_open()) return;
    if (is_websocket(framing_)) append(framing_, {close_payload}, FrameKind::close, close_payload.size());
    state_ = State::closing;
    loop_.post([self = shared(), error = std::string(error), lingers = may_be_unread()] {
        self->report_close(error);
        lingers ? self->linger(SIZE_MAX, {}) : self->abort({});
    });
    send_queued();
    update_watch();
}

bool Connection::may_be_unread() const {
    const bool wrote_lately = bytes_written_ > 0 && loop_.rough_time() - written_at_ < hang_up_timeout;
    return wrote_lately || tls_ || unsent() > 0 || transport_->in_flight() > 0;
}

std::size_t Connection::undelivered() const {
    const std::lock_guard lock(mutex_);
    return state_ == State::ended ? 0 : queue_.size() + deferred_size_ + transport_->in_flight();
}

// Closing a socket that has input waiting resets it, and the peer loses what it has not read. So a closing connection
// discards input until the peer hangs up, and this function gives up on a peer that does not.
void Connection::linger(std::size_t left_before, Milliseconds idle_before) {
    const std::size_t left = undelivered();
    const Milliseconds idle = left == left_before ? idle_before + linger_step : Milliseconds::zero();
    if (idle >= (left == 0 ? hang_up_timeout : stall_timeout)) return abort({});
    after(linger_step, [this, left, idle] { linger(left, idle); });
}

void Connection::abort(std::string_view error) {
    const std::lock_guard lock(mutex_);
    send_queued();
    abort_locked(error);
}

void Connection::abort_locked(std::string_view error) {
    if (state_.exchange(State::ended) == State::ended) return;
    loop_.post([self = shared(), error = std::string(error)] { self->end(error); });
}

void Connection::report_close(std::string_view error) {
    post_deliveries();
    std::string().swap(unread_);
    const auto handler = std::exchange(handler_, nullptr);
    if (!handler) return;
    try {
        handler->on_close(*this, error);
    } catch (const std::exception& failure) {
        network_.node().log(Address::none, failure.what(), LogLevel::error);
    }
}

void Connection::end(std::string_view error) {
    Task drained;
    {
        const std::lock_guard lock(mutex_);
        state_ = State::ended;
        lease_.reset();
        transport_.reset();
        tls_.reset();
        queue_.drop(queue_.size());
        deferred_.clear();
        deferred_size_ = 0;
        share_.resize(0);
        drained.swap(drained_);
    }
    framer_.reset();
    report_close(error);
    network_.release(shared());
}

}  // namespace skyloom::net
