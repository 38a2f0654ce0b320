// Skynet's cluster protocol, with no socket in it. A packet is a big-endian 16-bit length and a body, whose numbers
// are little-endian and 32 bits wide. A message that does not fit one packet is announced and then sent in pieces,
// between which other packets may come. tests/services/skynet/cluster/wire_test.lua shows each form byte by byte.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace skyloom::net::cluster {

/// The most bytes in a message, and in all the unfinished messages of a connection together.
constexpr std::size_t max_message = std::size_t{256} << 20U;
constexpr std::size_t max_unfinished_messages = 4096;

struct Request {
    /// If it is empty, `address` is used. The address 0 looks up the name in the payload.
    std::string name;
    std::uint32_t address = 0;
    /// A send needs one only if it `is_large`, to tie its pieces together.
    std::uint32_t session = 0;
    bool is_send = false;
    std::string trace_tag;
    std::string payload;

    bool operator==(const Request&) const = default;
};

struct Response {
    std::uint32_t session = 0;
    bool succeeded = true;
    /// After a failure, the reason, cut to fit one packet.
    std::string payload;

    bool operator==(const Response&) const = default;
};

bool is_large(const Request& request);

/// Both throw if a part is too long.
std::string encode(const Request& request);
std::string encode(const Response& response);

/// Decodes requests or responses from a connection's bytes, however they are split. One thread at a time.
template <typename Message>
class Decoder {
public:
    void feed(std::string_view bytes);
    /// Empty if more bytes are needed. Throws on malformed input or past a limit: then close the connection.
    std::optional<Message> next();

private:
    struct Unfinished {
        Message message;
        std::size_t size;
    };

    std::optional<Message> take_packet(std::string_view body);
    void announce(Message message, std::size_t size);
    std::optional<Message> add_piece(std::uint32_t session, std::string_view piece, bool is_last);

    std::string input_;
    std::size_t consumed_ = 0;
    std::string trace_tag_;
    std::map<std::uint32_t, Unfinished> unfinished_;
    std::size_t unfinished_bytes_ = 0;
};

}  // namespace skyloom::net::cluster
