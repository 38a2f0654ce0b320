#include "framework/core/actor/message.h"

#include <new>

#include "framework/core/text/error.h"

namespace skyloom {

namespace {

void check_size(std::size_t size) {
    if (size > Message::max_size) throw Error("a message of {} bytes is over the limit of {}", size, Message::max_size);
}

}  // namespace

OwnedBytes copy_bytes(std::string_view bytes) {
    OwnedBytes block(static_cast<char*>(std::malloc(bytes.size() + 1)));
    if (!block) throw std::bad_alloc();
    block.get()[bytes.copy(block.get(), bytes.size())] = '\0';
    return block;
}

void DeleteMessage::operator()(Message* message) const noexcept {
    if (message->data_ != message->inline_data()) std::free(message->data_);
    message->~Message();
    std::free(message);
}

MessagePtr Message::allocate(MessageType type, Address source, Session session, std::size_t size) {
    check_size(size);
    // The spare byte keeps even an empty payload's address inside the allocation, where no other block can be.
    void* block = std::malloc(sizeof(Message) + size + 1);
    if (block == nullptr) throw std::bad_alloc();
    MessagePtr message(new (block) Message);
    message->source = source;
    message->session = session;
    message->type = type;
    message->awaited = asks_for_reply(type, session);
    message->data_ = message->inline_data();
    message->data_[size] = '\0';
    message->size_ = size;
    return message;
}

MessagePtr Message::copy(MessageType type, Address source, Session session, std::string_view bytes) {
    MessagePtr message = allocate(type, source, session, bytes.size());
    bytes.copy(message->data_, bytes.size());
    return message;
}

MessagePtr Message::adopt(MessageType type, Address source, Session session, OwnedBytes bytes, std::size_t size) {
    check_size(size);
    MessagePtr message = allocate(type, source, session, 0);
    message->data_ = bytes.release();
    message->size_ = size;
    return message;
}

OwnedBytes Message::take_bytes() {
    OwnedBytes block = data_ == inline_data() ? copy_bytes(bytes()) : OwnedBytes(data_);
    data_ = inline_data();
    size_ = 0;
    return block;
}

}  // namespace skyloom
