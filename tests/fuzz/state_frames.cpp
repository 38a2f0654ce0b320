// Binary state frames, as a bot decodes them.
#include <boost/json.hpp>

#include "framework/core/text/error.h"
#include "services/testing/frame_decoder.h"
#include "services/wire/binary_frame.h"
#include "tests/fuzz/fuzzer.h"

namespace skyloom::fuzz {

namespace {

/// The start of a snapshot, which a fuzzer would be slow to find, and then `rest`.
std::string snapshot_with(std::string_view rest) {
    wire::BitWriter out;
    out.bits(0x0101, 16);
    out.flag(true);
    out.text("{}");
    for (const char byte : rest) out.bits(static_cast<unsigned char>(byte), 8);
    return std::string(out.finish());
}

bool reads(testing::FrameDecoder& decoder, std::string_view frame) {
    try {
        decoder.read(frame);
    } catch (const Error&) {
        return false;
    }
    boost::system::error_code error;
    boost::json::parse_options options;
    options.max_depth = 200;
    boost::json::parse(decoder.json(), error, {}, options);
    require(!error, "a frame that is read has a JSON form");
    return true;
}

}  // namespace

void try_input(std::string_view input) {
    testing::FrameDecoder decoder;
    for (bool is_first = true; !input.empty(); is_first = false) {
        const std::size_t size = take_choice(input);
        const std::string_view part = input.substr(0, size);
        input.remove_prefix(part.size());
        reads(decoder, is_first ? snapshot_with(part) : std::string(part));
    }
    require(reads(decoder, snapshot_with("\x7e").substr(0, 6)), "a snapshot is read after any damage");
}

}  // namespace skyloom::fuzz
