// The packets of a cluster link, in both directions.
#include <vector>

#include "framework/core/text/error.h"
#include "services/skynet/cluster/codec.h"
#include "tests/fuzz/fuzzer.h"

namespace skyloom::fuzz {

namespace {

using namespace net::cluster;

/// The messages before the end of the stream, or before its damage.
template <typename Message>
std::vector<Message> decode(std::string_view stream, std::size_t step) {
    std::vector<Message> messages;
    Decoder<Message> decoder;
    try {
        for (std::size_t at = 0; at < stream.size(); at += step) {
            decoder.feed(stream.substr(at, step));
            while (auto message = decoder.next()) messages.push_back(std::move(*message));
        }
    } catch (const Error&) {
        return messages;
    }
    return messages;
}

template <typename Message>
void try_stream(std::string_view stream, std::size_t step) {
    const std::vector<Message> messages = decode<Message>(stream, step);
    require(messages == decode<Message>(stream, stream.size()), "how bytes arrive changes no message");
    for (const Message& message : messages) {
        const std::string bytes = encode(message);
        const std::vector<Message> again = decode<Message>(bytes, bytes.size());
        require(again.size() == 1 && again.front().payload == message.payload, "a payload survives the trip");
    }
}

}  // namespace

void try_input(std::string_view input) {
    const std::size_t step = 1 + take_choice(input);
    try_stream<Request>(input, step);
    try_stream<Response>(input, step);
}

}  // namespace skyloom::fuzz
