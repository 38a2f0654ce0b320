#include "net/framing.h"

#include <openssl/rand.h>

#include <utility>

#include "framework/core/text/error.h"
#include "net/websocket_framer.h"

namespace skyloom::net {

namespace {

class NoFramer final : public Framer {
public:
    Frame next(std::span<char>& bytes) override {
        if (bytes.empty()) return {};
        const std::span<char> all = std::exchange(bytes, {});
        return {FrameKind::binary, {all.data(), all.size()}};
    }
};

class LengthFramer final : public Framer {
public:
    LengthFramer(std::size_t width, std::size_t max_message) : width_(width), max_message_(max_message) {}

    Frame next(std::span<char>& bytes) override {
        if (bytes.size() < width_) return {};
        const std::uint64_t size = read_big_endian({bytes.data(), width_});
        if (size > max_message_) return {FrameKind::fault, "a message is past the size limit", close_code::too_big};
        if (bytes.size() - width_ < size) return {};
        const std::string_view payload(bytes.data() + width_, size);
        bytes = bytes.subspan(width_ + size);
        return {FrameKind::binary, payload};
    }

private:
    std::size_t width_;
    std::size_t max_message_;
};

}  // namespace

std::unique_ptr<Framer> make_framer(Framing framing, std::size_t max_message) {
    if (framing == Framing::none) return std::make_unique<NoFramer>();
    if (is_websocket(framing)) return std::make_unique<WebSocketFramer>(framing, max_message);
    return std::make_unique<LengthFramer>(framing == Framing::length2 ? 2 : 4, max_message);
}

FrameHead::FrameHead(Framing framing, FrameKind kind, std::size_t size) {
    if (framing == Framing::none) return;
    if (!is_websocket(framing)) {
        const std::size_t width = framing == Framing::length2 ? 2 : 4;
        if (size >> (8 * width) != 0)
            throw Error("a message of {} bytes is too long for a {}-byte length", size, width);
        put(size, width);
        return;
    }

    using namespace websocket;
    if (kind >= FrameKind::close && size > max_control) {
        throw Error("a WebSocket control frame holds at most {} bytes, not {}", max_control, size);
    }
    const unsigned masked = framing == Framing::websocket_client ? mask_bit : 0;
    put(final_bit | static_cast<unsigned>(kind), 1);
    if (size < two_byte_length) {
        put(masked | size, 1);
    } else {
        const bool wide = size > UINT16_MAX;
        put(masked | (wide ? eight_byte_length : two_byte_length), 1);
        put(size, wide ? 8 : 2);
    }
    if (masked != 0) {
        if (RAND_bytes(reinterpret_cast<unsigned char*>(&bytes_[size_]), mask_size) != 1) {
            throw Error("the system gave no random bytes for a WebSocket mask");
        }
        mask_size_ = mask_size;
        size_ += mask_size;
    }
}

void FrameHead::put(std::uint64_t value, std::size_t width) {
    while (width-- > 0) bytes_[size_++] = static_cast<char>(value >> (8 * width));
}

}  // namespace skyloom::net
