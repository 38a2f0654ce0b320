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
