#include "services/gateway/client.h"

#include "services/codec/value.h"

namespace skyloom::gateway {

void Client::on_frame(net::Connection& connection, const net::Frame& frame) {
    codec::Envelope envelope;
    if (const auto wrong = envelope.read(codec_, frame.bytes)) {
        connection.send({codec_.refusal(envelope.id, "bad_request", *wrong)});
        return;
    }
    std::shared_ptr<Login> present = login();
    if (present && envelope.ack) present->acknowledge(*envelope.ack);

    if (!envelope.command.starts_with("sys.")) {
        if (present) {
            present->submit(connection, std::move(envelope), connection.charge(request_cost + frame.bytes.size()));
        } else if (envelope.id) {
            connection.send({codec_.refusal(envelope.id, "not_logged_in", "log in first")});
        }
    } else if (envelope.command == "sys.ping") {
        if (envelope.id) answer_ping(connection, *envelope.id);
    } else {
        auto petition = std::make_unique<Petition>(codec_, std::move(envelope), shared_from_this(), connection.shared(),
                                                   std::move(present));
        node_.post(gateway_, Petition::carry(std::move(petition), gateway_));
    }
}

void Client::answer_ping(net::Connection& connection, std::int64_t id) const {
    const auto time = std::chrono::duration_cast<Milliseconds>(node_.clock().wall_time().time_since_epoch());
    std::string result;
    codec::ValueWriter(result).tag(codec::Tag::map).string("time").integer(time.count()).tag(codec::Tag::end);
    connection.send({codec_.reply(id, result)});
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

Petition::Petition(const codec::Codec& codec, codec::Envelope envelope, std::shared_ptr<Client> client,
                   std::shared_ptr<net::Connection> connection, std::shared_ptr<Login> login)
    : Request(codec, std::move(envelope), login ? login->player() : PlayerId::none, nullptr),
      client_(std::move(client)),
      connection_(std::move(connection)),
      login_(std::move(login)) {
    connection_->pause();
}

Petition::~Petition() {
    answer_if_abandoned();
    if (logs_out_) login_->end(Login::Ending::logged_out);
    connection_->resume();
}

bool Petition::grant(const std::shared_ptr<Login>& login, std::string_view result, std::int64_t seq) {
    const std::optional<std::int64_t> id = envelope().id;
    if (!client_->enter(login, connection_, id ? codec().reply(*id, result) : std::string(), seq)) return false;
    mark_answered();
    return true;
}

}  // namespace skyloom::gateway
