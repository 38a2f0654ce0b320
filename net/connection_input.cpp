// A connection's input: from the transport, through TLS and the framer, to the handler.
#include "framework/core/text/error.h"
#include "net/connection.h"
#include "net/network.h"
#include "net/tls.h"
#include "net/websocket_framer.h"

namespace skyloom::net {

namespace {

/// What a message costs besides its bytes. It keeps a flood of tiny ones from filling a mailbox that others share.
constexpr std::size_t message_cost = 512;
constexpr std::size_t overhead_cost = 1024;
/// Without a minimum, a peer just over its rate would cost a timer for every frame.
constexpr Milliseconds min_throttle(20);

}  // namespace

/// The receipt of one message, or of a batch: each `delete` refunds an equal share, and only the last destroys it.
/// That saves a burst one allocation for each message, which another thread would have to free.
class Connection::Credit final : public Receipt {
public:
    explicit Credit(std::shared_ptr<Connection> connection) : connection_(std::move(connection)) {}

    /// Before `spend`: gives one more message a share.
    std::unique_ptr<Receipt> share(std::size_t cost) {
        cost_ += cost;
        ++shares_;
        return std::unique_ptr<Receipt>(this);
    }

    std::size_t cost() const { return cost_; }

    /// Before any share is deleted.
    void spend() {
        shares_out_.store(shares_, std::memory_order_relaxed);
        cost_ /= shares_;
        if ((connection_->pending_ += cost_ * shares_) < connection_->limits_.credit) return;
        connection_->no_credit_ = true;
        connection_->refund(0);  // The other receipts may have come back before they could see the flag.
    }

    static void operator delete(Credit* credit, std::destroying_delete_t /*tag*/) {
        credit->connection_->refund(credit->cost_);
        if (--credit->shares_out_ != 0) return;
        credit->~Credit();
        ::operator delete(credit);
    }

private:
    std::shared_ptr<Connection> connection_;
    std::size_t cost_ = 0;
    std::size_t shares_ = 0;
    std::atomic<std::size_t> shares_out_ = 0;
};

std::unique_ptr<Receipt> Connection::charge(std::size_t cost) {
    auto* credit = ::new Credit(shared());
    auto receipt = credit->share(cost);
    credit->spend();
    return receipt;
}

void Connection::refund(std::size_t cost) {
    if ((pending_ -= cost) <= limits_.credit / 2 && no_credit_ && no_credit_.exchange(false))
        post([this] { resume_input(); });
}

void Connection::count_overhead(std::size_t count) { count_input(count * overhead_cost); }

void Connection::count_input(std::size_t size) {
    if (limits_.input.interval == Nanoseconds::zero() || size == 0) return;
    const Nanoseconds wait = input_.spend(loop_.rough_time(), limits_.input, size);
    if (wait <= Nanoseconds::zero() || throttled_.exchange(true)) return;
    after(std::max(std::chrono::ceil<Milliseconds>(wait), min_throttle), [this] {
        throttled_ = false;
        resume_input();
    });
}

void Connection::resume() {
    if (paused_.exchange(false)) post([this] { resume_input(); });
}

void Connection::resume_input() {
    if (is_open()) parse({});
    const std::lock_guard lock(mutex_);
    update_watch();
}

void Connection::on_ready(Readiness ready) {
    try {
        if (ready.write || ready.broken) {
            const std::lock_guard lock(mutex_);
            blocked_ = false;
            send_queued();
            update_watch();
        }
        if (state_ == State::ended || !(ready.read || ready.broken)) return;

        if (stalled_ && is_open()) parse({});
        const bool holds_frames = stalled_ && is_open();
        if (input_ended_ && ready.broken && !holds_frames) {
            abort("connection reset by peer");
        } else if (!input_ended_ && !holds_frames && (takes_frames() || !is_open() || ready.broken)) {
            read();
        } else {
            const std::lock_guard lock(mutex_);
            update_watch();
        }
    } catch (const std::exception& error) {
        abort(error.what());
    }
}

void Connection::read() {
    const std::span<char> buffer = loop_.read_buffer();
    const Transfer got = transport_->read(buffer);
    if (got.error != 0) return abort(describe_error(got.error));
    if (got.ended) {
        {
            const std::lock_guard lock(mutex_);
            input_ended_ = true;
            if (output_ended_) abort_locked({});
            update_watch();
        }
        return report_input_end();
    }
    if (got.size == 0 || !is_open()) return;

    bytes_read_.store(bytes_read_.load(std::memory_order_relaxed) + got.size, std::memory_order_relaxed);
    read_at_.store(loop_.rough_time(), std::memory_order_relaxed);
    if (tls_) {
        decrypt({buffer.data(), got.size});
    } else {
        parse(buffer.first(got.size));
    }
    count_input(got.size);
}

void Connection::report_input_end() {
    if (!input_ended_ || !takes_frames() || stalled_ || input_end_reported_) return;
    input_end_reported_ = true;
    {
        const std::lock_guard lock(mutex_);
        if (write_error_ != 0) return abort_locked(describe_error(write_error_));
    }
    handler_->on_input_end(*this);
}

bool Connection::is_input_truncated() const { return tls_ && !tls_->has_close_notify(); }

void Connection::repeat_input_end() {
    input_end_reported_ = false;
    post([this] { resume_input(); });
}

void Connection::decrypt(std::string_view bytes) {
    const bool was_established = tls_->established();
    std::string plain;
    {
        const std::lock_guard lock(mutex_);
        const std::size_t before = queue_.size();
        const TlsSession::Status status = tls_->receive(bytes, plain, queue_);
        // A peer can ask for answers, such as new keys, and never read them.
        if (queue_.size() > before && !reserve(0)) return;
        send_queued();
        if (status == TlsSession::Status::failed) return abort_locked(tls_->error());
        if (status == TlsSession::Status::ended) input_ended_ = true;
        update_watch();
    }
    if (!was_established && tls_->established()) handler_->on_secured(*this);
    parse(plain);
    count_overhead(tls_->take_key_updates());
}

void Connection::parse(std::span<char> fresh) {
    // Frames are parsed in the read buffer; only a remainder is copied.
    std::string held;
    std::span<char> bytes = fresh;
    for (;;) {
        if (!unread_.empty()) {
            unread_.append(bytes.data(), bytes.size());
            held = std::exchange(unread_, {});
            bytes = held;
        }
        stalled_ = !bytes.empty() && !takes_frames();
        if (stalled_) break;
        const Frame frame = framer_->next(bytes);
        if (frame.kind == FrameKind::incomplete) break;
        handle(frame);
    }
    if (bytes.size() == held.size() && bytes.data() == held.data()) {
        unread_ = std::move(held);
    } else if (!bytes.empty()) {
        unread_.assign(bytes.data(), bytes.size());
    }
    post_deliveries();
    if (input_ended_) report_input_end();
}

void Connection::handle(const Frame& frame) {
    switch (frame.kind) {
        case FrameKind::ping: send({frame.bytes}, FrameKind::pong); [[fallthrough]];
        case FrameKind::pong: count_overhead(1); break;
        case FrameKind::close: close_with(frame.bytes.substr(0, sizeof frame.code), {}); break;
        case FrameKind::fault: close_with(websocket::close_payload(frame.code, frame.bytes), frame.bytes); break;
        default: handler_->on_frame(*this, frame);
    }
}

void Connection::set_patient(bool is_patient) {
    const std::lock_guard lock(mutex_);
    if (state_ != State::ended) transport_->set_patient(is_patient);
}

void Connection::set_handler(std::shared_ptr<ConnectionHandler> handler) {
    // The old handler may be the caller.
    if (handler_) loop_.post([old = std::move(handler_)] {});
    handler_ = std::move(handler);
}

void Connection::set_framing(Framing framing, std::size_t max_message) {
    framer_ = make_framer(framing, max_message);
    framing_ = framing;
    // What was part of a frame may now be a whole one.
    if (!unread_.empty()) post([this] { resume_input(); });
}

void Connection::put_back(std::string_view bytes) {
    if (bytes.empty()) return;
    unread_.insert(0, bytes);
    stalled_ = true;
    post([this] { resume_input(); });
}

void Connection::start_tls(std::unique_ptr<TlsSession> session) {
    const std::lock_guard lock(mutex_);
    if (!is_open()) return;
    for (const std::string& bytes : deferred_) queue_.append(bytes);
    deferred_.clear();
    deferred_size_ = 0;
    tls_ = std::move(session);
    tls_->feed(std::exchange(unread_, {}));
    post([this] {
        if (is_open()) decrypt({});
    });
}

void Connection::deliver(Address to, MessagePtr message) {
    if (to != deliver_to_) post_deliveries();
    deliver_to_ = to;
    if (!message->receipt) {
        if (delivery_credit_ == nullptr) delivery_credit_ = ::new Credit(shared());
        message->receipt = delivery_credit_->share(message_cost + message->bytes().size());
    }
    deliveries_.push(*message.release());
    if (delivery_credit_ != nullptr && pending_ + delivery_credit_->cost() >= limits_.credit) post_deliveries();
}

void Connection::post_deliveries() {
    if (delivery_credit_ != nullptr) std::exchange(delivery_credit_, nullptr)->spend();
    if (deliveries_.empty() || network_.node().post(deliver_to_, deliveries_)) return;
    while (Message* message = deliveries_.pop()) DeleteMessage()(message);
}

}  // namespace skyloom::net
