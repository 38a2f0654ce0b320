#include "services/gateway/client.h"

#include "services/wire/value.h"

namespace skyloom::gateway {

namespace {

constexpr std::string_view too_fast = "too many requests (slow down)";
constexpr std::string_view too_many_values = "too many values in too short a time (the limit values_per_second)";

/// Parsing a value costs the socket thread far more than a string's byte does, even if the message is refused.
constexpr std::size_t values_per_overhead = 1024;

/// Returns an error if a request has too many values. `sys.` commands get fewer, as one service handles them all.
std::optional<std::string> check_value_count(const wire::Envelope& envelope, bool logged_in, const Limits& limits) {
    if (envelope.values <= std::min(limits.login_values, limits.message_values)) return std::nullopt;
    const bool is_for_login = envelope.values <= limits.message_values;
    if (is_for_login && logged_in && !envelope.command.starts_with("sys.")) return std::nullopt;
    return fmt::format("the message has {} values, and the limit {} is {} (an array or an object counts as {})",
                       envelope.values, is_for_login ? "login_values" : "message_values",
                       is_for_login ? limits.login_values : limits.message_values, wire::table_weight);
}

}  // namespace

void Client::on_frame(net::Connection& connection, const net::Frame& frame) {
    const Limits& limits = context_->limits;
    const Nanoseconds now = connection.loop().rough_time();
    std::shared_ptr<Login> login = current_login();
    const bool allowed = login ? login->admits(now) : requests_.admits(now, limits.requests);
    if (!allowed && !refusals_.admits(now, limits.flood)) return connection.close(net::close_code::policy, too_fast);
    if (!login && close_if_late(connection, now)) return;

    wire::Envelope envelope;
    std::optional<std::string> error = envelope.read(context_->codec, frame.bytes, limits.nesting);
    if (envelope.values >= values_per_overhead) connection.count_overhead(envelope.values / values_per_overhead);
    if (!error) error = check_value_count(envelope, login != nullptr, limits);
    if (error) {
        connection.send({context_->codec.refusal(envelope.id, "bad_request", *error)});
        return;
    }
    if (login && envelope.ack) login->acknowledge(*envelope.ack);
    const std::string_view why = allowed ? too_many_values : too_fast;
    if (allowed && admits_values(login.get(), now, envelope.values)) {
        route(connection, std::move(envelope), frame.bytes.size(), std::move(login));
    } else if (login && context_->runs_once(envelope.command)) {
        login->refuse(connection, envelope.id, why);
    } else if (envelope.id) {
        connection.send({context_->codec.refusal(envelope.id, "rate_limited", why)});
    }
}

bool Client::admits_values(Login* login, Nanoseconds now, std::size_t count) {
    if (count <= unmetered_values) return true;
    return login != nullptr ? login->admits_values(now, count)
                            : take_values(values_, now, context_->limits.values, count);
}

void Client::route(net::Connection& connection, wire::Envelope envelope, std::size_t size,
                   std::shared_ptr<Login> login) {
    const bool once = context_->runs_once(envelope.command);
    const bool is_for_room = context_->room_commands.include(envelope.command) || envelope.command == "sys.ping";
    note_awaited(connection, envelope.id || !is_for_room);
    if (!login && once) {
        if (envelope.id) connection.send({context_->codec.refusal(envelope.id, "not_logged_in", "log in first")});
    } else if (!envelope.command.starts_with("sys.")) {
        login->submit(connection, std::move(envelope), size);
    } else if (envelope.command == "sys.ping") {
        if (envelope.id) answer_ping(connection, *envelope.id);
    } else if (!once || login->begin(connection, envelope.id)) {
        auto request = std::make_unique<SystemRequest>(*context_, std::move(envelope), shared_from_this(),
                                                       connection.shared(), std::move(login));
        context_->node.post(context_->gateway, SystemRequest::carry(std::move(request), context_->gateway));
    }
}

/// A client that only streams inputs to a room waits for the room's tick anyway.
void Client::note_awaited(net::Connection& connection, bool is_awaited) {
    constexpr int stream = 8;
    const int before = std::exchange(unawaited_, is_awaited ? 0 : std::min(unawaited_ + 1, stream));
    if ((before == stream) != (unawaited_ == stream)) connection.set_patient(unawaited_ == stream);
}

void Client::answer_ping(net::Connection& connection, std::int64_t id) const {
    const auto time = std::chrono::duration_cast<Milliseconds>(context_->node.clock().wall_time().time_since_epoch());
    std::string result;
    wire::ValueWriter(result).tag(wire::Tag::map).string("time").integer(time.count()).tag(wire::Tag::end);
    connection.send({context_->codec.reply(id, result)});
}

bool Client::close_if_late(net::Connection& connection, Nanoseconds now) const {
    if (now - opened_at_ < context_->limits.login_time) return false;
    connection.close(net::close_code::policy, "no login came in time");
    return true;
}

void Client::watch(net::Connection& connection, Nanoseconds delay) {
    connection.after(std::chrono::ceil<Milliseconds>(delay), [weak = weak_from_this(), &connection] {
        if (const auto self = weak.lock()) self->check_timeouts(connection);
    });
}

void Client::check_timeouts(net::Connection& connection) {
    constexpr Nanoseconds shortest_wait = Milliseconds(50);
    const Nanoseconds now = connection.loop().rough_time();
    const net::Connection::Statistics seen = connection.statistics();
    const bool logged_in = current_login() != nullptr;
    // A login that is under way pauses the connection.
    if (!logged_in && !connection.is_paused() && close_if_late(connection, now)) return;
    // Time in which we do not read does not count as idle.
    if (const Nanoseconds read_at = seen.reading ? seen.read_at : now; read_at > read_at_) {
        read_at_ = read_at;
        pinged_at_.reset();
    }

    const Nanoseconds half = Nanoseconds(context_->limits.idle_time) / 2;
    if (now >= pinged_at_.value_or(read_at_) + half) {
        if (pinged_at_) return connection.abort("the peer has gone silent");
        pinged_at_ = now;
        if (websocket_) {
            connection.ping();
        } else {
            notify(connection, context_->codec, "sys.heartbeat");
        }
    }
    Nanoseconds next = pinged_at_.value_or(read_at_) + half;
    if (!logged_in) next = std::min(next, opened_at_ + context_->limits.login_time);
    // A timer outlives its connection. Short timers for new connections keep a flood of them from piling timers up.
    next = std::min(next, now + std::max<Nanoseconds>(now - opened_at_, std::chrono::seconds(1)));
    watch(connection, std::max(next - now, shortest_wait));
}

void Client::on_close(net::Connection& connection, std::string_view /*error*/) {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    if (login_) login_->detach(connection);
}

bool Client::attach(const std::shared_ptr<Login>& login, const std::shared_ptr<net::Connection>& connection,
                    std::string_view reply, std::int64_t seq, wire::FrameFormat frames) {
    const std::lock_guard lock(mutex_);
    if (!login->attach(connection, reply, seq, frames)) return false;
    login_ = login;
    if (closed_) login->detach(*connection);
    return true;
}

std::shared_ptr<Login> Client::current_login() const {
    const std::lock_guard lock(mutex_);
    return login_;
}

SystemRequest::SystemRequest(const GatewayContext& context, wire::Envelope envelope, std::shared_ptr<Client> client,
                             std::shared_ptr<net::Connection> connection, std::shared_ptr<Login> login)
    : Request(context.codec, std::move(envelope), login ? login->player() : PlayerId::none, nullptr),
      client_(std::move(client)),
      connection_(std::move(connection)),
      login_(std::move(login)),
      runs_once_(context.runs_once(this->envelope().command)) {
    if (context.is_timed) arrived_at = context.node.clock().now();
    connection_->pause();
}

SystemRequest::~SystemRequest() {
    answer_if_abandoned();
    if (logs_out_) login_->end(net::close_code::normal);
    connection_->resume();
}

void SystemRequest::send(std::string_view answer, std::string_view result) {
    if (runs_once_) {
        login_->answer(envelope().id.value_or(0), answer, result);
    } else {
        connection_->send({answer});
    }
}

bool SystemRequest::grant(const std::shared_ptr<Login>& login, std::string_view result, std::int64_t seq) {
    const std::optional<std::int64_t> id = envelope().id;
    const std::string reply = id ? codec().reply(*id, result) : std::string();
    if (!client_->attach(login, connection_, reply, seq, envelope().frame_format())) return false;
    mark_answered();
    return true;
}

}  // namespace skyloom::gateway
