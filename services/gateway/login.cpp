#include "services/gateway/login.h"

#include <algorithm>

#include "framework/core/packed.h"
#include "net/connection.h"
#include "services/codec/value.h"

namespace skyloom::gateway {

/// A request for the game. It takes the login's mutex to answer, so it must not be destroyed under that.
class Login::Command final : public agent::Request {
public:
    Command(std::shared_ptr<Login> login, codec::Envelope envelope, std::unique_ptr<Receipt> credit)
        : Request(login->codec_, std::move(envelope), login->player_, std::move(credit)), login_(std::move(login)) {}

    ~Command() override { answer_if_abandoned(); }

private:
    void send(std::string_view answer) override { login_->answer(envelope().id.value_or(0), answer); }

    std::shared_ptr<Login> login_;
};

bool Login::attach(std::shared_ptr<net::Connection> connection, std::string_view greeting, std::int64_t seq) {
    const std::lock_guard lock(mutex_);
    const auto missed = pushes_.after(seq);
    if (ended_ || !missed) return false;
    kick();
    connection_ = std::move(connection);
    for (Running& request : running_) request.awaited = false;
    if (!greeting.empty()) connection_->send({greeting});
    for (const PushBody& body : *missed) connection_->send({codec_.push_head(++seq), *body});
    return true;
}

void Login::detach(const net::Connection& connection) {
    {
        const std::lock_guard lock(mutex_);
        if (connection_.get() != &connection) return;
        connection_.reset();
        detached_at_ = node_.clock().now();
    }
    PackWriter notice;
    notice.string("dropped").integer(static_cast<std::int64_t>(player_));
    node_.post(route_.gateway, Message::copy(MessageType::lua, route_.gateway, 0, notice.bytes()));
}

std::optional<Nanoseconds> Login::detached_at() const {
    const std::lock_guard lock(mutex_);
    return connection_ ? std::nullopt : std::optional(detached_at_);
}

void Login::end(Ending ending) {
    const std::lock_guard lock(mutex_);
    if (ending == Ending::replaced) {
        kick();
    } else if (connection_) {
        connection_->close(ending == Ending::logged_out ? net::close_code::normal : net::close_code::going_away);
    }
    ended_ = true;
    connection_.reset();
    replies_ = {};
    pushes_ = {};
}

void Login::kick() {
    if (!connection_) return;
    std::string data;
    codec::ValueWriter(data).tag(codec::Tag::map).tag(codec::Tag::end);
    connection_->send({codec_.push_head(std::nullopt), codec_.push_body("sys.kicked", data)});
    connection_->close();
}

void Login::submit(const net::Connection& connection, codec::Envelope envelope, std::unique_ptr<Receipt> credit) {
    MessagePtr message;
    const std::lock_guard lock(mutex_);
    if (connection_.get() != &connection) return;
    if (const std::optional<std::int64_t> id = envelope.id) {
        if (*id <= highest_id_) return answer_again(*id);
        highest_id_ = *id;
        running_.push_back({*id, true});
    }
    message = Command::carry(std::make_unique<Command>(shared_from_this(), std::move(envelope), std::move(credit)),
                             route_.gateway);
    // Posted under the mutex, a request is in the mailbox before the agent can hear that this login has ended.
    node_.post(route_.agent, message);
}

void Login::answer(std::int64_t id, std::string_view reply) {
    const std::lock_guard lock(mutex_);
    const auto request = std::ranges::find(running_, id, &Running::id);
    if (ended_ || request == running_.end()) return;
    if (request->awaited && connection_) connection_->send({reply});
    running_.erase(request);
    // A burst leaves no room behind; one request at a time keeps its own.
    if (running_.empty() && running_.capacity() > 4) running_ = std::vector<Running>();
    replies_.add(id, reply);
}

void Login::answer_again(std::int64_t id) {
    if (const auto request = std::ranges::find(running_, id, &Running::id); request != running_.end()) {
        request->awaited = true;
    } else if (const auto reply = replies_.find(id)) {
        connection_->send({*reply});
    } else {
        connection_->send(
            {codec_.refusal(id, "stale_request", "no reply is kept for this id (a new request needs a higher one)")});
    }
}

void Login::acknowledge(codec::Envelope::Ack ack) {
    const std::lock_guard lock(mutex_);
    pushes_.forget_through(ack.seq);
    replies_.forget_through(ack.id);
}

bool Login::push(const PushBody& body) {
    const std::lock_guard lock(mutex_);
    if (ended_) return false;
    const std::int64_t seq = pushes_.add(body);
    if (connection_) connection_->send({codec_.push_head(seq), *body});
    return true;
}

}  // namespace skyloom::gateway
