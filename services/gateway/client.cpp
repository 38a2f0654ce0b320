#include "services/gateway/client.h"

#include "services/wire/value.h"

namespace skyloom::gateway {

namespace {

constexpr std::string_view too_fast = "too many requests (slow down)";
constexpr std::string_view too_many_values = "too many values in too short a time (the limit values_per_second)";

/// Reading a value costs the socket thread far more than a byte of a string does, even if the message is refused.
constexpr std::size_t values_in_a_chore = 1024;

/// Whether a login keeps the command's reply, so that it runs once however often it is sent.
bool runs_once(std::string_view command) {
    return !command.starts_with("sys.") || command == "sys.link" || command == "sys.change_password";
}

/// What is wrong with the number of a request's values. Those of `sys.` commands all go to one service.
std::optional<std::string> excess_of(const wire::Envelope& envelope, bool logged_in, const Limits& limits) {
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
    std::shared_ptr<Login> present = login();
    const bool in_measure = present ? present->admits(now) : requests_.admits(now, limits.requests);
    if (!in_measure && !refusals_.admits(now, limits.flood)) return connection.close(net::close_code::policy, too_fast);
    if (!present && close_if_late(connection, now)) return;

    wire::Envelope envelope;
    std::optional<std::string> wrong = envelope.read(context_->codec, frame.bytes, limits.nesting);
    if (envelope.values >= values_in_a_chore) connection.count_chores(envelope.values / values_in_a_chore);
    if (!wrong) wrong = excess_of(envelope, present != nullptr, limits);
    if (wrong) {
        connection.send({context_->codec.refusal(envelope.id, "bad_request", *wrong)});
        return;
    }
    if (present && envelope.ack) present->acknowledge(*envelope.ack);
    const std::string_view why = in_measure ? too_many_values : too_fast;
    if (in_measure && admits_values(present.get(), now, envelope.values)) {
        route(connection, std::move(envelope), frame.bytes.size(), std::move(present));
    } else if (present && runs_once(envelope.command)) {
        present->turn_away(connection, envelope.id, why);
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
    if (!login && runs_once(envelope.command)) {
        if (envelope.id) connection.send({context_->codec.refusal(envelope.id, "not_logged_in", "log in first")});
    } else if (!envelope.command.starts_with("sys.")) {
        login->submit(connection, std::move(envelope), size);
    } else if (envelope.command == "sys.ping") {
        if (envelope.id) answer_ping(connection, *envelope.id);
    } else if (!runs_once(envelope.command) || login->begin(connection, envelope.id)) {
        auto request = std::make_unique<SystemRequest>(context_->codec, std::move(envelope), shared_from_this(),
                                                       connection.shared(), std::move(login));
        if (context_->is_timed) request->arrived_at = context_->node.clock().now();
        context_->node.post(context_->gateway, SystemRequest::carry(std::move(request), context_->gateway));
    }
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
        if (const auto self = weak.lock()) self->look_for_life(connection);
    });
}

void Client::look_for_life(net::Connection& connection) {
    constexpr Nanoseconds shortest_wait = Milliseconds(50);
    const Nanoseconds now = connection.loop().rough_time();
    const net::Connection::Statistics seen = connection.statistics();
    const bool logged_in = login() != nullptr;
    // A login that is under way pauses the connection.
    if (!logged_in && !connection.is_paused() && close_if_late(connection, now)) return;
    // While we do not read, silence is not the peer's.
    if (const Nanoseconds heard = seen.reading ? seen.read_at : now; heard > heard_at_) {
        heard_at_ = heard;
        asked_at_.reset();
    }

    const Nanoseconds half = Nanoseconds(context_->limits.idle_time) / 2;
    if (now >= asked_at_.value_or(heard_at_) + half) {
        if (asked_at_) return connection.abort("the peer has gone silent");
        asked_at_ = now;
        if (websocket_) {
            connection.ping();
        } else {
            notify(connection, context_->codec, "sys.heartbeat");
        }
    }
    Nanoseconds next = asked_at_.value_or(heard_at_) + half;
    if (!logged_in) next = std::min(next, opened_at_ + context_->limits.login_time);
    // A timer outlives its connection, so a young one gets a short one: else a flood of brief visits would pile them
    // up.
    next = std::min(next, now + std::max<Nanoseconds>(now - opened_at_, std::chrono::seconds(1)));
    watch(connection, std::max(next - now, shortest_wait));
}

void Client::on_close(net::Connection& connection, std::string_view /*error*/) {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    if (login_) login_->detach(connection);
}

bool Client::enter(const std::shared_ptr<Login>& login, const std::shared_ptr<net::Connection>& connection,
                   std::string_view greeting, std::int64_t seq) {
    const std::lock_guard lock(mutex_);
    if (!login->attach(connection, greeting, seq)) return false;
    login_ = login;
    if (closed_) login->detach(*connection);
    return true;
}

std::shared_ptr<Login> Client::login() const {
    const std::lock_guard lock(mutex_);
    return login_;
}

SystemRequest::SystemRequest(const wire::Codec& codec, wire::Envelope envelope, std::shared_ptr<Client> client,
                             std::shared_ptr<net::Connection> connection, std::shared_ptr<Login> login)
    : Request(codec, std::move(envelope), login ? login->player() : PlayerId::none, nullptr),
      client_(std::move(client)),
      connection_(std::move(connection)),
      login_(std::move(login)) {
    connection_->pause();
}

SystemRequest::~SystemRequest() {
    answer_if_abandoned();
    if (logs_out_) login_->end(net::close_code::normal);
    connection_->resume();
}

void SystemRequest::send(std::string_view answer, std::string_view result) {
    if (runs_once(envelope().command)) {
        login_->answer(envelope().id.value_or(0), answer, result);
    } else {
        connection_->send({answer});
    }
}

bool SystemRequest::grant(const std::shared_ptr<Login>& login, std::string_view result, std::int64_t seq) {
    const std::optional<std::int64_t> id = envelope().id;
    if (!client_->enter(login, connection_, id ? codec().reply(*id, result) : std::string(), seq)) return false;
    mark_answered();
    return true;
}

}  // namespace skyloom::gateway
