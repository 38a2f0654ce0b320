#include "net/websocket_framer.h"

#include <cstring>
#include <utility>

#include "framework/core/text/utf8.h"

namespace skyloom::net {

namespace {

constexpr unsigned reserved_bits = 0x70;
constexpr unsigned opcode_bits = 0x0f;
constexpr unsigned length_bits = 0x7f;
constexpr unsigned continuation = 0;

bool is_valid_close_code(std::uint64_t code) {
    return (code >= 1000 && code <= 1003) || (code >= 1007 && code <= 1014) || (code >= 3000 && code <= 4999);
}

}  // namespace

void websocket::apply_mask(std::span<char> bytes, std::string_view key) {
    std::uint32_t half = 0;
    std::memcpy(&half, key.data(), mask_size);
    const std::uint64_t wide_key = std::uint64_t{half} << 32U | half;
    std::size_t at = 0;
    for (std::uint64_t word = 0; at + sizeof word <= bytes.size(); at += sizeof word) {
        std::memcpy(&word, &bytes[at], sizeof word);
        word ^= wide_key;
        std::memcpy(&bytes[at], &word, sizeof word);
    }
    for (; at < bytes.size(); ++at) bytes[at] = static_cast<char>(bytes[at] ^ key[at % mask_size]);
}

std::string websocket::close_payload(std::uint16_t code, std::string_view reason) {
    std::size_t size = std::min(reason.size(), max_control - sizeof code);
    while (size > 0 && size < reason.size() && continues_character(reason[size])) --size;
    return std::string{static_cast<char>(code >> 8U), static_cast<char>(code)}.append(reason.substr(0, size));
}

Frame WebSocketFramer::next(std::span<char>& bytes) {
    using namespace websocket;
    if (joining_ == FrameKind::incomplete && !fragments_.empty()) std::string().swap(fragments_);

    while (bytes.size() >= 2) {
        const unsigned first = static_cast<unsigned char>(bytes[0]);
        const unsigned second = static_cast<unsigned char>(bytes[1]);
        if (const char* fault = find_fault(first, second)) return {FrameKind::fault, fault, close_code::protocol_error};

        std::uint64_t size = second & length_bits;
        const std::size_t width = size == eight_byte_length ? 8 : size == two_byte_length ? 2 : 0;
        if (bytes.size() < 2 + width) break;
        if (width != 0) size = read_big_endian({&bytes[2], width});

        const auto kind = static_cast<FrameKind>(first & opcode_bits);
        const bool control = kind >= FrameKind::close;
        if (!control && size > max_message_ - fragments_.size()) {
            return {FrameKind::fault, "a message is past the size limit", close_code::too_big};
        }
        const bool masked = (second & mask_bit) != 0;
        const std::size_t head_size = 2 + width + (masked ? mask_size : 0);
        if (bytes.size() < head_size || bytes.size() - head_size < size) break;

        const std::span<char> payload = bytes.subspan(head_size, size);
        if (masked) apply_mask(payload, {&bytes[2 + width], mask_size});
        bytes = bytes.subspan(head_size + size);

        const bool last = (first & final_bit) != 0;
        const bool starts = joining_ == FrameKind::incomplete;
        if (control || (starts && last)) return checked(kind, {payload.data(), payload.size()});
        if (starts) joining_ = kind;
        fragments_.append(payload.data(), payload.size());
        if (last) return checked(std::exchange(joining_, FrameKind::incomplete), fragments_);
    }
    return {};
}

const char* WebSocketFramer::find_fault(unsigned first, unsigned second) const {
    using namespace websocket;
    if ((first & reserved_bits) != 0) return "a frame has a reserved bit set";
    const bool masked = (second & mask_bit) != 0;
    if (masked != expects_mask_ && !lenient_) return masked ? "a server's frame is masked" : "a frame is not masked";

    const bool joining = joining_ != FrameKind::incomplete;
    if ((first & opcode_bits) == continuation) return joining ? nullptr : "a frame continues no message";
    switch (static_cast<FrameKind>(first & opcode_bits)) {
        case FrameKind::text:
        case FrameKind::binary: return joining ? "a message starts inside another" : nullptr;
        case FrameKind::close:
        case FrameKind::ping:
        case FrameKind::pong:
            if ((first & final_bit) == 0) return "a control frame is fragmented";
            return (second & length_bits) > max_control ? "a control frame is too long" : nullptr;
        default: return "a frame has a reserved opcode";
    }
}

Frame WebSocketFramer::checked(FrameKind kind, std::string_view payload) const {
    std::string_view text = kind == FrameKind::text ? payload : std::string_view();
    if (kind == FrameKind::close && !payload.empty()) {
        if (payload.size() < 2 || !(lenient_ || is_valid_close_code(read_big_endian(payload.substr(0, 2))))) {
            return {FrameKind::fault, "a close frame has an invalid code", close_code::protocol_error};
        }
        text = payload.substr(2);
    }
    if (!lenient_ && !is_utf8(text)) return {FrameKind::fault, "text is not UTF-8", close_code::bad_text};
    return {kind, payload};
}

}  // namespace skyloom::net
