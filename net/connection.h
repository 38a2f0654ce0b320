#pragma once

#include <atomic>
#include <initializer_list>
#include <list>
#include <memory>
#include <mutex>
#include <string>

#include "framework/core/actor/message.h"
#include "framework/core/scheduler/flush_scope.h"
#include "net/buffer_budget.h"
#include "net/framing.h"
#include "net/rate.h"
#include "net/send_queue.h"
#include "net/transport.h"

namespace skyloom::net {

class Connection;
class Network;
class TlsSession;

/// Receives one connection's events. It is called on that connection's socket thread, one call at a time, never
/// from inside a call to the connection and with no lock held. It must not block. An exception aborts the connection.
class ConnectionHandler {
public:
    virtual ~ConnectionHandler() = default;

    /// A whole `text` or `binary` message, whose bytes are valid during the call. Text is valid UTF-8.
    virtual void on_frame(Connection& connection, const Frame& frame) = 0;
    /// The last call, made once, whichever side ended the connection; the handler is then released. `error` is empty
    /// after an orderly close.
    virtual void on_close(Connection& /*connection*/, std::string_view /*error*/) {}

    /// The peer has closed its sending side, and may still be reading.
    virtual void on_input_end(Connection& connection);
    /// The unsent bytes have reached 1 MiB or doubled; 0 means that this backlog has been sent.
    virtual void on_backlog(Connection& /*connection*/, std::size_t /*unsent*/) {}
    /// The TLS handshake is done.
    virtual void on_secured(Connection& /*connection*/) {}
};

struct ConnectionLimits {
    /// A write that finds more than this waiting aborts the connection.
    std::size_t unsent = std::size_t{4} << 20;
    /// Reading pauses when the unprocessed messages' receipts add up to this, and resumes at half of it.
    std::size_t credit = std::size_t{256} << 10;
    /// Limits incoming bytes of any kind. Reading waits while it is exceeded.
    Rate input;
};

/// A transport, optional TLS and a framer. Any thread, except where a member says otherwise. It keeps itself and its
/// handler alive until it has ended; after that, calls do nothing and writes return false.
class Connection final : public Flushable, private Watcher {
public:
    struct Statistics {
        std::uint64_t bytes_read = 0;
        std::uint64_t bytes_written = 0;
        std::size_t unsent = 0;
        /// On the node's clock.
        Nanoseconds read_at{};
        Nanoseconds written_at{};
        bool reading = false;
    };

    /// How the error starts when the unsent bytes pass a limit.
    static constexpr std::string_view not_reading = "the peer is not reading";

    /// Internal: `Network::adopt` makes connections.
    Connection(Network& network, RawConnection raw, ConnectionLimits limits);
    ~Connection() override;

    std::shared_ptr<Connection> shared() { return std::static_pointer_cast<Connection>(shared_from_this()); }
    const Endpoint& peer() const { return peer_; }
    Loop& loop() const { return loop_; }
    bool is_open() const { return state_ == State::open; }
    Statistics statistics() const;

    /// Writes the pieces as one message in the connection's framing; `kind` matters to WebSocket alone. They are
    /// copied at once, in order with the writes of other threads, and leave when this thread's turn ends.
    /// False if the connection has ended or is closing. Throws if the framing cannot carry that much.
    bool send(std::initializer_list<std::string_view> pieces, FrameKind kind = FrameKind::text) {
        return send_as(framing_, pieces, kind);
    }
    /// The same in another framing, for a caller that frames the stream itself.
    bool send_as(Framing framing, std::initializer_list<std::string_view> pieces, FrameKind kind);
    bool write(std::string_view bytes) { return send_as(Framing::none, {bytes}, FrameKind::binary); }
    /// While there is a backlog, later writes go ahead of these bytes.
    bool write_low_priority(std::string_view bytes);
    /// Does nothing unless this is a WebSocket.
    void ping();
    /// Runs `task` on the socket thread once nothing is unsent, unless the connection ends first. Only one may wait.
    void when_drained(Task task);
    void flush() noexcept override;

    /// Takes no more frames or writes, and calls `on_close` soon. What has been written still arrives, unless the
    /// peer stops reading. A WebSocket's peer is given the code and the reason.
    void close(std::uint16_t code = close_code::normal, std::string_view reason = {});
    /// Ends it now, dropping what the system will not take at once. `on_close` gets `error`.
    void abort(std::string_view error);

    /// Spends `cost` bytes of credit until the receipt is destroyed, on whatever thread. The network must outlive it.
    std::unique_ptr<Receipt> charge(std::size_t cost);
    /// The handler gets no frames while paused.
    void pause() { paused_ = true; }
    void resume();
    bool is_paused() const { return paused_; }

    /// Runs `task` on the socket thread, now or after `delay`, unless the connection has ended by then.
    void post(Task task);
    void after(Milliseconds delay, Task task);
    /// Aborts the connection with `error`, a literal, unless the deadline is cleared or set again within `limit`.
    void set_deadline(Milliseconds limit, const char* error);
    void clear_deadline();

    // The rest is for the connection's socket thread: a handler's calls, and posted tasks.

    /// For `on_frame`: posts `message` in one batch with this read's other messages to `to`, and before `on_close`.
    /// A message without a receipt is charged for. The batch is dropped if there is no such service.
    void deliver(Address to, MessagePtr message);
    /// Counts things that cost us far more than their bytes, such as pings, toward the rate of input.
    void count_overhead(std::size_t count);
    /// See `Transport::set_patient`.
    void set_patient(bool is_patient);
    /// Both apply from the next frame on.
    void set_handler(std::shared_ptr<ConnectionHandler> handler);
    void set_framing(Framing framing, std::size_t max_message);
    /// Puts bytes back in front of those not yet parsed.
    void put_back(std::string_view bytes);
    /// For `on_input_end`: whether TLS ended with no close_notify, so an attacker may have truncated it.
    bool is_input_truncated() const;
    /// Calls `on_input_end` again, after any bytes that were put back.
    void repeat_input_end();
    /// From here on both directions are encrypted, starting with any bytes put back. Inside `on_frame`, the
    /// framing must be `none`.
    void start_tls(std::unique_ptr<TlsSession> session);
    /// For a proxy's connection, before any other thread has it: makes `peer` return the proxy's client.
    void set_peer(const Endpoint& client) { peer_ = client; }
    /// Keeps `lease` for as long as the transport is open.
    void hold(std::shared_ptr<void> lease) { lease_ = std::move(lease); }

    /// Set once. Connections are closed in this order, so that a seeded test repeats.
    std::uint64_t serial = 0;

private:
    friend Network;
    enum class State : std::uint8_t { open, closing, ended };
    class Credit;

    // Input, on the socket thread.
    void on_ready(Readiness ready) override;
    void read();
    void decrypt(std::string_view bytes);
    void parse(std::span<char> fresh);
    void handle(const Frame& frame);
    void report_input_end();
    void post_deliveries();
    void resume_input();
    void refund(std::size_t cost);
    void count_input(std::size_t size);
    bool takes_frames() const { return is_open() && !paused_ && !no_credit_ && !throttled_; }

    // Output, with the mutex held.
    std::size_t unsent() const;
    bool reserve(std::size_t size);
    void append(Framing framing, std::initializer_list<std::string_view> pieces, FrameKind kind, std::size_t size);
    void encrypt();
    bool refill();
    void send_queued();
    void note_backlog();
    void update_watch();
    void abort_locked(std::string_view error);

    // Deadlines and closing.
    /// With the mutex held.
    void check_deadline_after(Milliseconds delay);
    void close_with(std::string_view close_payload, std::string_view error);
    /// The bytes that the peer has not acknowledged.
    std::size_t undelivered() const;
    /// With the mutex held. If not, a close need not linger, which would hide from the peer that its writes are lost.
    bool may_be_unread() const;
    void linger(std::size_t left_before, Milliseconds idle_before);
    void report_close(std::string_view error);
    void end(std::string_view error);

    Network& network_;
    Loop& loop_;
    Endpoint peer_;
    const ConnectionLimits limits_;
    std::atomic<State> state_ = State::open;
    std::atomic<Framing> framing_ = Framing::none;
    std::atomic<bool> paused_ = true;
    std::atomic<bool> no_credit_ = false;
    std::atomic<bool> throttled_ = false;
    std::atomic<std::size_t> pending_ = 0;
    std::atomic<std::uint64_t> bytes_read_ = 0;
    std::atomic<Nanoseconds> read_at_{};

    // Used only on the socket thread.
    std::shared_ptr<ConnectionHandler> handler_;
    std::shared_ptr<void> lease_;
    std::unique_ptr<Framer> framer_;
    std::string unread_;
    RateLimiter input_;
    IntrusiveQueue<Message> deliveries_;
    /// Owned by the deliveries.
    Credit* delivery_credit_ = nullptr;
    Address deliver_to_ = Address::none;
    /// `unread_` may hold whole frames, so nothing more is read until they are parsed.
    bool stalled_ = false;
    bool input_end_reported_ = false;

    // Under the mutex. The socket thread, which alone changes the first three, reads those without it.
    mutable std::mutex mutex_;
    std::unique_ptr<Transport> transport_;
    std::unique_ptr<TlsSession> tls_;
    bool input_ended_ = false;
    bool blocked_ = false;
    bool output_ended_ = false;
    int write_error_ = 0;
    SendQueue queue_;
    /// Low-priority writes.
    std::list<std::string> deferred_;
    std::size_t deferred_size_ = 0;
    std::size_t reported_backlog_ = 0;
    BufferBudget::Share share_;
    Task drained_;
    Nanoseconds deadline_ = Nanoseconds::max();
    Nanoseconds deadline_check_ = Nanoseconds::max();
    const char* deadline_error_ = nullptr;
    std::uint64_t bytes_written_ = 0;
    Nanoseconds written_at_{};
};

}  // namespace skyloom::net
