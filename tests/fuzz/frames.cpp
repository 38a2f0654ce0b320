// Length prefixes and WebSocket frames.
#include <string>
#include <vector>

#include "framework/core/text/utf8.h"
#include "net/websocket_framer.h"
#include "tests/fuzz/fuzzer.h"

namespace skyloom::fuzz {

namespace {

using net::FrameKind;
using Frames = std::vector<std::pair<FrameKind, std::string>>;

constexpr std::size_t max_message = 300;

Frames cut(net::Framing framing, std::string_view stream, std::size_t step) {
    const auto framer = net::make_framer(framing, max_message);
    Frames frames;
    std::string unread;
    for (std::size_t at = 0; at < stream.size(); at += step) {
        unread += stream.substr(at, step);
        // A block of just this size, so that the sanitizer sees a read past its end.
        std::vector<char> block(unread.begin(), unread.end());
        std::span<char> bytes = block;
        for (net::Frame frame = framer->next(bytes); frame.kind != FrameKind::incomplete; frame = framer->next(bytes)) {
            frames.emplace_back(frame.kind, frame.bytes);
            if (frame.kind == FrameKind::fault) return frames;
            require(frame.bytes.size() <= max_message, "no message is past the limit");
            require(frame.kind != FrameKind::text || is_utf8(frame.bytes), "text is UTF-8");
        }
        unread.assign(bytes.begin(), bytes.end());
        require(unread.size() <= max_message + 14, "no more than one frame is held back");
    }
    return frames;
}

}  // namespace

void try_input(std::string_view input) {
    const auto framing = static_cast<net::Framing>(1 + take_choice(input) % 4);
    const std::size_t step = 1 + take_choice(input);
    require(cut(framing, input, step) == cut(framing, input, input.size()), "how bytes arrive changes no frame");
}

}  // namespace skyloom::fuzz
