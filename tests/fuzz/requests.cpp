// A client's request in JSON, and the bytes in which its values travel and are stored.
#include "services/codec/envelope.h"
#include "services/codec/json.h"
#include "services/codec/value.h"
#include "tests/fuzz/fuzzer.h"

namespace skyloom::fuzz {

namespace {

using namespace codec;

void require_round_trip(std::string_view value) {
    std::string text;
    write_json(value, text);
    std::string again;
    require(!read_json(text, max_value_depth, again) && again == value, "a value survives JSON");
}

void try_request(std::string_view message) {
    const JsonCodec json;
    Envelope envelope;
    if (const auto wrong = envelope.read(json, message, 32)) {
        std::string value;
        require(!json.read(json.refusal(envelope.id, "bad_request", *wrong), 32, value), "a refusal is JSON");
        return;
    }
    require(!envelope.command.empty() && envelope.command.size() <= Envelope::max_command_size, "there is a command");
    require(envelope.id.value_or(0) >= 0 && envelope.ack.value_or(Envelope::Ack()).seq >= 0, "no count is negative");
    if (!envelope.arguments.empty()) require_round_trip(envelope.arguments);
}

void try_value(std::string_view bytes) {
    std::string text;
    try {
        write_json(bytes, text);
    } catch (const Error&) {
        return;
    } catch (const ValueError& error) {
        return require(!error.describe("value").empty(), "a fault has a place");
    }
    std::string value;
    require(!read_json(text, max_value_depth, value), "what is written as JSON is JSON");
}

}  // namespace

void try_input(std::string_view input) {
    try_request(input);
    try_request(std::string(R"({"id":1,"cmd":"a","args":{"a":)").append(input).append("}}"));
    try_value(input);
}

}  // namespace skyloom::fuzz
