#include "services/skynet/socket/socket_event.h"

#include <cstring>

#include "framework/core/text/error.h"

namespace skyloom::net {

MessagePtr SocketEvent::message(std::string_view bytes, std::string_view more) const {
    auto made = Message::allocate(MessageType::socket, Address::none, 0, sizeof *this + bytes.size() + more.size());
    std::memcpy(made->data(), this, sizeof *this);
    bytes.copy(made->data() + sizeof *this, bytes.size());
    more.copy(made->data() + sizeof *this + bytes.size(), more.size());
    return made;
}

SocketEvent SocketEvent::take(std::string_view& payload) {
    SocketEvent event{};
    if (payload.size() < sizeof event) throw Error("this is not a socket message");
    std::memcpy(&event, payload.data(), sizeof event);
    payload.remove_prefix(sizeof event);
    if (event.has_block() && event.block == nullptr) throw Error("this is not a socket message");
    return event;
}

void SocketEvent::hand_over(Message& message) {
    SocketEvent event{};
    if (message.bytes().size() < sizeof event || message.source != Address::none) return;
    std::memcpy(&event, message.data(), sizeof event);
    if (!event.has_block() || event.block != nullptr) return;
    event.block = copy_bytes(message.bytes().substr(sizeof event)).release();
    std::memcpy(message.data(), &event, sizeof event);
}

}  // namespace skyloom::net
