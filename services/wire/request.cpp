#include "services/wire/request.h"

namespace skyloom::wire {

MessagePtr Request::carry(std::unique_ptr<Request> request, Address gateway) {
    MessagePtr message = Message::allocate(MessageType::socket, gateway, 0, 0);
    message->receipt = std::move(request);
    return message;
}

void Request::reply(std::string_view result) {
    if (envelope_.id) send(codec_.reply(*envelope_.id, result), result);
    mark_answered();
}

void Request::hold_reply(std::string result) {
    if (envelope_.id) held_answer_ = codec_.reply(*envelope_.id, result);
    held_result_ = std::move(result);
}

void Request::release_reply(bool is_unconfirmed) {
    if (envelope_.id && is_unconfirmed) codec_.mark_unconfirmed(held_answer_);
    if (envelope_.id) send(held_answer_, is_unconfirmed ? std::string_view() : held_result_);
    mark_answered();
}

void Request::refuse(std::string_view code, std::string_view message) {
    if (envelope_.id) send(codec_.refusal(envelope_.id, code, message), {});
    mark_answered();
}

void Request::answer_if_abandoned(std::string_view code) noexcept {
    if (answered_) return;
    try {
        refuse(started_ ? "internal" : code, "the service that had this request has ended");
    } catch (const std::bad_alloc&) {
        // There is no memory to answer with.
    }
}

}  // namespace skyloom::wire
