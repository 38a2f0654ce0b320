#include "services/skynet/cluster/codec.h"

#include <utility>

#include "framework/core/text/error.h"

namespace skyloom::net::cluster {

namespace {

constexpr std::size_t piece_size = 0x8000;
constexpr std::size_t length_size = 2;
constexpr std::size_t number_size = 4;

/// A request's first byte. The first two kinds may carry the flags.
enum RequestKind : std::uint8_t { whole_request, large_request, request_piece, last_request_piece, trace };
constexpr std::uint8_t by_name = 0x80;
constexpr std::uint8_t large_send = 0x40;

/// The byte after a response's session.
enum ResponseKind : std::uint8_t { failure, whole_response, large_response, response_piece, last_response_piece };

std::string byte(std::size_t value) { return {static_cast<char>(value)}; }

std::string number(std::size_t value) {
    return byte(value) + byte(value >> 8U) + byte(value >> 16U) + byte(value >> 24U);
}

void check_size(std::size_t size) {
    if (size > max_message) throw Error("a cluster message of {} bytes is over the limit of {}", size, max_message);
}

void add_packet(std::string& out, std::string_view head, std::string_view rest) {
    const std::size_t size = head.size() + rest.size();
    out.append(byte(size >> 8U)).append(byte(size)).append(head).append(rest);
}

void add_pieces(std::string& out, std::string_view payload, std::string_view head, std::string_view last_head) {
    check_size(payload.size());
    out.reserve(out.size() + payload.size() + (payload.size() / piece_size + 1) * (length_size + head.size()));
    for (; payload.size() > piece_size; payload.remove_prefix(piece_size)) {
        add_packet(out, head, payload.substr(0, piece_size));
    }
    add_packet(out, last_head, payload);
}

/// Reads a packet's body from its start.
struct Fields {
    std::string_view take(std::size_t size) {
        if (size > rest.size()) throw Error("a cluster packet is too short for its kind");
        return std::exchange(rest, rest.substr(size)).substr(0, size);
    }

    std::uint8_t byte() { return static_cast<std::uint8_t>(take(1)[0]); }

    std::uint32_t number() {
        std::uint32_t value = 0;
        for (std::size_t i = 0; i < number_size; ++i) value |= std::uint32_t{byte()} << (8 * i);
        return value;
    }

    std::string_view rest;
};

}  // namespace

bool is_large(const Request& request) { return request.payload.size() >= piece_size; }

std::string encode(const Request& request) {
    if (request.name.size() > UINT8_MAX) throw Error("a service's name in a cluster is at most 255 bytes long");
    std::string out;
    if (!request.trace_tag.empty()) add_packet(out, byte(trace), request.trace_tag.substr(0, piece_size));
    const unsigned flags = request.name.empty() ? 0 : by_name;
    const std::string target =
        request.name.empty() ? number(request.address) : byte(request.name.size()) + request.name;
    const std::string session = number(request.is_send && !is_large(request) ? 0 : request.session);
    if (is_large(request)) {
        add_packet(out, byte(large_request | flags | (request.is_send ? large_send : 0U)) + target + session,
                   number(request.payload.size()));
        add_pieces(out, request.payload, byte(request_piece) + session, byte(last_request_piece) + session);
    } else {
        add_packet(out, byte(whole_request | flags) + target + session, request.payload);
    }
    return out;
}

std::string encode(const Response& response) {
    const std::string session = number(response.session);
    const std::string_view payload = response.payload;
    std::string out;
    if (!response.succeeded || payload.size() <= piece_size) {
        add_packet(out, session + byte(response.succeeded ? whole_response : failure), payload.substr(0, piece_size));
    } else {
        add_packet(out, session + byte(large_response), number(payload.size()));
        add_pieces(out, payload, session + byte(response_piece), session + byte(last_response_piece));
    }
    return out;
}

template <typename Message>
void Decoder<Message>::feed(std::string_view bytes) {
    input_.erase(0, std::exchange(consumed_, 0)).append(bytes);
}

template <typename Message>
std::optional<Message> Decoder<Message>::next() {
    while (input_.size() - consumed_ >= length_size) {
        Fields input{std::string_view(input_).substr(consumed_)};
        const std::size_t high = input.byte();
        const std::size_t size = high << 8U | input.byte();
        if (size > input.rest.size()) break;
        consumed_ += length_size + size;
        if (auto message = take_packet(input.take(size))) return message;
    }
    return std::nullopt;
}

// Memory is taken as the pieces come, so an announcement alone costs next to nothing.
template <typename Message>
void Decoder<Message>::announce(Message message, std::size_t size) {
    check_size(size);
    if (unfinished_.size() == max_unfinished_messages) {
        throw Error("more than {} cluster messages are unfinished", max_unfinished_messages);
    }
    const std::uint32_t session = message.session;
    if (!unfinished_.try_emplace(session, Unfinished{std::move(message), size}).second) {
        throw Error("the cluster session {} was announced twice", session);
    }
}

template <typename Message>
std::optional<Message> Decoder<Message>::add_piece(std::uint32_t session, std::string_view piece, bool is_last) {
    const auto found = unfinished_.find(session);
    if (found == unfinished_.end()) throw Error("a piece came for the unannounced cluster session {}", session);
    auto& [message, size] = found->second;
    const std::size_t missing = size - message.payload.size();
    if (is_last ? piece.size() != missing : piece.size() > missing) {
        throw Error("the pieces of a cluster message do not add up to its {} bytes", size);
    }
    unfinished_bytes_ += piece.size();
    if (unfinished_bytes_ > max_message) throw Error("unfinished cluster messages are over {} bytes", max_message);
    message.payload += piece;
    if (!is_last) return std::nullopt;
    unfinished_bytes_ -= size;
    return std::move(unfinished_.extract(found).mapped().message);
}

template <>
std::optional<Request> Decoder<Request>::take_packet(std::string_view body) {
    Fields fields{body};
    const std::uint8_t kind = fields.byte();
    if (kind == trace) {
        trace_tag_ = fields.rest;
        return std::nullopt;
    }
    if (kind == request_piece || kind == last_request_piece) {
        const std::uint32_t session = fields.number();
        return add_piece(session, fields.rest, kind == last_request_piece);
    }
    const bool is_whole = (kind & ~by_name) == whole_request;
    if (!is_whole && (kind & ~(by_name | large_send)) != large_request) {
        throw Error("there is no cluster request of kind {}", kind);
    }
    Request request{.trace_tag = std::exchange(trace_tag_, {})};
    if ((kind & by_name) != 0) {
        request.name = fields.take(fields.byte());
        if (request.name.empty()) throw Error("a cluster request has an empty name");
    } else {
        request.address = fields.number();
    }
    request.session = fields.number();
    request.is_send = is_whole ? request.session == 0 : (kind & large_send) != 0;
    if (!is_whole) {
        announce(std::move(request), fields.number());
        return std::nullopt;
    }
    request.payload = fields.rest;
    return request;
}

template <>
std::optional<Response> Decoder<Response>::take_packet(std::string_view body) {
    Fields fields{body};
    const std::uint32_t session = fields.number();
    switch (const std::uint8_t kind = fields.byte()) {
        case failure:
        case whole_response: return Response{session, kind != failure, std::string(fields.rest)};
        case large_response: announce({session}, fields.number()); return std::nullopt;
        case response_piece:
        case last_response_piece: return add_piece(session, fields.rest, kind == last_response_piece);
        default: throw Error("there is no cluster response of kind {}", kind);
    }
}

template class Decoder<Request>;
template class Decoder<Response>;

}  // namespace skyloom::net::cluster
