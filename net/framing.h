// How a stream of bytes is split into messages. Nothing here knows of sockets.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

namespace skyloom::net {

enum class Framing : std::uint8_t {
    none,              ///< Whatever has arrived is a frame.
    length2,           ///< A big-endian length of two bytes, and then that many bytes.
    length4,           ///< The same with four.
    websocket,         ///< The server's side of RFC 6455, after the handshake.
    websocket_client,  ///< The client's side.
};

constexpr bool is_websocket(Framing framing) { return framing >= Framing::websocket; }

constexpr std::uint64_t read_big_endian(std::string_view bytes) {
    std::uint64_t value = 0;
    for (const char byte : bytes) value = value << 8U | static_cast<unsigned char>(byte);
    return value;
}

/// The numbers below 16 are WebSocket opcodes. The other framings return `binary` for every message.
enum class FrameKind : std::uint8_t {
    text = 1,
    binary = 2,
    close = 8,
    ping = 9,
    pong = 10,
    incomplete = 16,  ///< More bytes are needed.
    fault = 17,       ///< The peer broke the protocol or a limit, and the stream cannot go on.
};

/// The close codes of RFC 6455 that we send.
namespace close_code {
constexpr std::uint16_t normal = 1000;
constexpr std::uint16_t going_away = 1001;
constexpr std::uint16_t protocol_error = 1002;
constexpr std::uint16_t bad_text = 1007;
constexpr std::uint16_t policy = 1008;
constexpr std::uint16_t too_big = 1009;
}  // namespace close_code

struct Frame {
    FrameKind kind = FrameKind::incomplete;
    /// The payload; for a fault, what was wrong.
    std::string_view bytes;
    /// For a fault, the code to close with.
    std::uint16_t code = 0;
};

/// One thread at a time.
class Framer {
public:
    virtual ~Framer() = default;

    /// Takes the next frame off the front of `bytes`, which it may alter in place. What it leaves must be offered
    /// again, with more appended. The frame is valid until the next call, while those bytes stay where they are.
    virtual Frame next(std::span<char>& bytes) = 0;
};

/// A message past `max_message` bytes is a fault, found as soon as its length is known.
std::unique_ptr<Framer> make_framer(Framing framing, std::size_t max_message);

/// The bytes that go before a payload.
class FrameHead {
public:
    /// Throws if the framing cannot carry `size` bytes.
    FrameHead(Framing framing, FrameKind kind, std::size_t size);

    std::string_view bytes() const { return {bytes_.data(), size_}; }
    /// For `websocket_client`, the random key that the payload must be masked with; else empty.
    std::string_view mask() const { return bytes().substr(size_ - mask_size_); }

private:
    void put(std::uint64_t value, std::size_t width);

    std::array<char, 14> bytes_{};
    std::size_t size_ = 0;
    std::size_t mask_size_ = 0;
};

}  // namespace skyloom::net
