#include "services/gateway/login.h"

#include <algorithm>

#include "framework/core/actor/packed.h"
#include "net/connection.h"
#include "services/wire/value.h"

namespace skyloom::gateway {

namespace {

/// Each connection brings new credit, so a player's queue is capped at this many connections' worth.
constexpr std::size_t connections_in_backlog = 4;

}  // namespace

void notify(net::Connection& connection, const wire::Codec& codec, std::string_view name, std::string_view data) {
    std::string empty;
    wire::ValueWriter(empty).tag(wire::Tag::map).tag(wire::Tag::end);
    connection.send({codec.push_head(std::nullopt), codec.push_body(name, data.empty() ? empty : data)});
}

/// A request for the game. Its destructor may lock the login's mutex, so do not destroy it under that.
class Login::Command final : public wire::Request {
public:
    Command(std::shared_ptr<Login> login, wire::Envelope envelope, net::Connection& connection, std::size_t cost)
        : Request(login->context_->codec, std::move(envelope), login->player_, connection.charge(cost)),
          login_(std::move(login)),
          cost_(cost) {
        *login_->backlog_ += cost_;
        if (login_->context_->is_timed) arrived_at = login_->context_->node.clock().now();
    }

    ~Command() override {
        const RoomCommands& rooms = login_->context_->room_commands;
        answer_if_abandoned(rooms.include(envelope().command) ? rooms.refusal_code : "unavailable");
        *login_->backlog_ -= cost_;
    }

private:
    void send(std::string_view answer, std::string_view result) override {
        login_->answer(envelope().id.value_or(0), answer, result);
    }

    std::shared_ptr<Login> login_;
    std::size_t cost_;
};

Login::Login(std::shared_ptr<const GatewayContext> context, PlayerId player, std::string session, Address agent,
             const Login* older)
    : context_(std::move(context)),
      player_(player),
      session_(std::move(session)),
      agent_(agent),
      backlog_(older != nullptr ? older->backlog_ : std::make_shared<std::atomic<std::size_t>>()),
      room_link_(older != nullptr ? older->room_link_ : std::make_shared<RoomLink>(context_, player)) {
    if (older == nullptr) return;
    const std::lock_guard lock(older->mutex_);
    requests_ = older->requests_;
    refills_ = older->refills_;
    values_ = older->values_;
}

bool Login::attach(std::shared_ptr<net::Connection> connection, std::string_view reply, std::int64_t seq,
                   wire::FrameFormat frames) {
    const std::lock_guard lock(mutex_);
    const auto missed = pushes_.after(seq);
    if (ended_ || !missed) return false;
    if (connection_) {
        notify(*connection_, context_->codec, "sys.kicked");
        connection_->close();
    }
    connection_ = std::move(connection);
    // A returning client has requests to resend, so refill its burst: but not every time, or it could evade the rate.
    const net::Rate rate = limits().requests;
    if (refills_.admits(context_->node.clock().now(), {rate.interval * rate.burst, 2})) requests_ = {};
    for (Running& request : running_) request.awaited = false;
    if (!reply.empty()) connection_->send({reply});
    for (const PushBody& body : *missed) connection_->send({context_->codec.push_head(++seq), *body});
    room_link_->attach(connection_, frames);
    return true;
}

void Login::detach(const net::Connection& connection) {
    {
        const std::lock_guard lock(mutex_);
        if (connection_.get() != &connection) return;
        connection_.reset();
        room_link_->detach(connection);
        detached_at_ = context_->node.clock().now();
    }
    PackWriter notice;
    notice.string("dropped").integer(static_cast<std::int64_t>(player_));
    context_->node.post(context_->gateway, Message::copy(MessageType::lua, context_->gateway, 0, notice.bytes()));
}

std::optional<Nanoseconds> Login::detached_at() const {
    const std::lock_guard lock(mutex_);
    return connection_ ? std::nullopt : std::optional(detached_at_);
}

std::optional<std::string> Login::address() const {
    const std::lock_guard lock(mutex_);
    return connection_ ? std::optional(connection_->peer().host()) : std::nullopt;
}

void Login::end(std::uint16_t close_code) {
    const std::lock_guard lock(mutex_);
    end_locked(close_code);
}

void Login::kick(std::string_view data) {
    const std::lock_guard lock(mutex_);
    if (connection_) notify(*connection_, context_->codec, "sys.kicked", data);
    end_locked(net::close_code::normal);
}

void Login::end_locked(std::uint16_t close_code) {
    if (connection_) connection_->close(close_code);
    ended_ = true;
    connection_.reset();
    replies_ = {};
    pushes_ = {};
}

bool Login::admits(Nanoseconds now) {
    const std::lock_guard lock(mutex_);
    return requests_.admits(now, limits().requests);
}

bool Login::admits_values(Nanoseconds now, std::size_t count) {
    const std::lock_guard lock(mutex_);
    return take_values(values_, now, limits().values, count);
}

bool Login::accepts_resume(std::optional<std::int64_t> id, std::int64_t seq) {
    const std::lock_guard lock(mutex_);
    if (id && *id < resume_id_ && (connection_ || !pushes_.after(seq))) return false;
    resume_id_ = std::max(resume_id_, id.value_or(0));
    return true;
}

void Login::submit(net::Connection& connection, wire::Envelope envelope, std::size_t size) {
    const Bound waiting = limits().waiting;
    if (*backlog_ > connections_in_backlog * (waiting.bytes + limits().message_bytes)) {
        return refuse(connection, envelope.id, "too many of this player's requests are waiting");
    }
    const RoomCommands& rooms = context_->room_commands;
    // A numbered input belongs to the room that its client is predicting, which may be the last one.
    const auto room = [&] { return envelope.input ? room_link_->known_room() : room_link_->room(); };
    const Address handler = rooms.include(envelope.command) ? room() : agent_;
    if (handler == Address::none) return refuse(connection, envelope.id, rooms.refusal_message, rooms.refusal_code);
    // With a minimum cost, one credit limits both the bytes and the number of waiting requests.
    const std::size_t cost = std::max(size, (waiting.bytes + waiting.count - 1) / waiting.count);
    const Urgency urgency = handler != agent_ && !envelope.id ? Urgency::next_turn : Urgency::now;
    MessagePtr message;
    const std::lock_guard lock(mutex_);
    if (!begin_locked(connection, envelope.id)) return;
    message = Command::carry(std::make_unique<Command>(shared_from_this(), std::move(envelope), connection, cost),
                             context_->gateway);
    // Post under the mutex, so that the agent gets the request before it can hear that the login has ended.
    context_->node.post(handler, message, urgency);
}

void Login::refuse(const net::Connection& connection, std::optional<std::int64_t> id, std::string_view why,
                   std::string_view code) {
    if (id && begin(connection, id)) answer(*id, context_->codec.refusal(id, code, why), {});
}

bool Login::begin(const net::Connection& connection, std::optional<std::int64_t> id) {
    const std::lock_guard lock(mutex_);
    return begin_locked(connection, id);
}

bool Login::begin_locked(const net::Connection& connection, std::optional<std::int64_t> id) {
    if (connection_.get() != &connection) return false;
    if (!id) return true;
    if (*id <= highest_id_) {
        answer_again(*id);
        return false;
    }
    highest_id_ = *id;
    running_.push_back({*id, true});
    return true;
}

void Login::answer(std::int64_t id, std::string_view reply, std::string_view result) {
    const std::lock_guard lock(mutex_);
    const auto request = std::ranges::find(running_, id, &Running::id);
    if (ended_ || request == running_.end()) return;
    if (request->awaited && connection_) connection_->send({reply});
    running_.erase(request);
    // Free the capacity after a burst, but keep a little for ordinary use.
    if (running_.empty() && running_.capacity() > 4) running_ = std::vector<Running>();
    replies_.add({id, !result.empty(), result.empty() ? reply : result}, limits().kept_replies);
}

void Login::answer_again(std::int64_t id) {
    const wire::Codec& codec = context_->codec;
    if (const auto request = std::ranges::find(running_, id, &Running::id); request != running_.end()) {
        request->awaited = true;
    } else if (const auto kept = replies_.find(id)) {
        connection_->send({kept->is_result ? codec.reply(id, kept->bytes) : std::string(kept->bytes)});
    } else {
        connection_->send(
            {codec.refusal(id, "stale_request", "no reply is kept for this id (a new request needs a higher one)")});
    }
}

void Login::acknowledge(wire::Envelope::Ack ack) {
    room_link_->acknowledge(ack.frame);
    const std::lock_guard lock(mutex_);
    pushes_.forget_through(ack.seq);
    replies_.forget_through(ack.id);
}

bool Login::push(const PushBody& body) {
    const std::lock_guard lock(mutex_);
    if (ended_) return false;
    const std::int64_t seq = pushes_.add(body, limits().kept_pushes);
    if (connection_) connection_->send({context_->codec.push_head(seq), *body});
    return true;
}

}  // namespace skyloom::gateway
