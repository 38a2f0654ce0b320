#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string_view>

#include "framework/core/actor/address.h"
#include "framework/core/memory/intrusive_queue.h"

namespace skyloom {

/// The numbers below 256 are Skynet's, and a game may give the unnamed ones a meaning. The rest are internal.
enum class MessageType : std::uint16_t {
    text = 0,
    response = 1,
    multicast = 2,
    client = 3,
    system = 4,
    socket = 6,
    error = 7,
    debug = 9,
    lua = 10,
    trace = 12,
    shutdown = 256,  ///< Asks a service that called `Node::stop_at` to finish its work, and then to reply.
    start = 257,     ///< The node handles this and those below; a service never sees them.
    alarm = 258,
    last = 259,
    timer = 260,  ///< Sets a timer on behalf of another thread.
};

/// Attached to a message and destroyed with it, which tells the sender that the message has been handled.
class Receipt {
public:
    virtual ~Receipt() = default;
};

struct FreeBytes {
    void operator()(void* bytes) const noexcept { std::free(bytes); }
};

/// A block from malloc: the form in which Lua code and C modules hold a payload.
using OwnedBytes = std::unique_ptr<char, FreeBytes>;

/// The copy ends with a zero byte, for C modules that read it as a string.
OwnedBytes copy_bytes(std::string_view bytes);

class Message;

struct DeleteMessage {
    void operator()(Message* message) const noexcept;
};

using MessagePtr = std::unique_ptr<Message, DeleteMessage>;

/// One event in a mailbox. The header and the payload share an allocation. One thread at a time.
class Message : public QueueLink<Message> {
public:
    static constexpr std::size_t max_size = std::size_t{1} << 31;

    /// The caller writes the `size` bytes through `data()`. Throws above `max_size`.
    static MessagePtr allocate(MessageType type, Address source, Session session, std::size_t size);
    static MessagePtr copy(MessageType type, Address source, Session session, std::string_view bytes = {});
    static MessagePtr adopt(MessageType type, Address source, Session session, OwnedBytes bytes, std::size_t size);

    /// False for replies, and for `client` and `socket` messages, whose session names a connection.
    static bool asks_for_reply(MessageType type, Session session) {
        return session != 0 && type != MessageType::response && type != MessageType::error &&
               type != MessageType::client && type != MessageType::socket;
    }

    char* data() { return data_; }
    std::string_view bytes() const { return {data_, size_}; }
    Caller caller() const { return {source, awaited ? session : 0}; }

    /// Returns the payload as a separate block, and leaves the message empty.
    OwnedBytes take_bytes();

    Address source = Address::none;
    Session session = 0;
    MessageType type = MessageType::text;
    /// The source waits for a reply, and gets an error if none can come. It starts as `asks_for_reply` says.
    bool awaited = false;
    std::unique_ptr<Receipt> receipt;

private:
    friend DeleteMessage;
    Message() = default;
    char* inline_data() { return reinterpret_cast<char*>(this + 1); }

    char* data_ = nullptr;
    std::size_t size_ = 0;
};

/// With `next_turn`, a message does not wake a service that has promised to wake soon anyway.
enum class Urgency : std::uint8_t { now, next_turn };

}  // namespace skyloom
