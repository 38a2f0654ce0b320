#include "net/http/upgrade.h"

#include <openssl/evp.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>

#include "framework/core/text/error.h"
#include "net/http/codec.h"

namespace skyloom::net {

namespace {

constexpr std::size_t key_size = 16;

std::string base64(std::span<const unsigned char> bytes) {
    std::string text((bytes.size() + 2) / 3 * 4, '\0');
    EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()), bytes.data(), static_cast<int>(bytes.size()));
    return text;
}

std::string accept_key(std::string_view key) {
    const std::string salted = std::string(key) + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
    std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
    if (SHA1(reinterpret_cast<const unsigned char*>(salted.data()), salted.size(), digest.data()) == nullptr) {
        throw Error("OpenSSL cannot compute the SHA-1 that a WebSocket's handshake needs");
    }
    return base64(digest);
}

/// Sixteen bytes are 22 digits of base64 and two of padding.
bool is_key(std::string_view key) {
    const auto is_digit = [](unsigned char each) { return std::isalnum(each) != 0 || each == '+' || each == '/'; };
    return key.size() == 24 && key.ends_with("==") && std::all_of(key.begin(), key.end() - 2, is_digit);
}

bool offers(const HttpHeaders& headers, std::string_view subprotocol) {
    const auto offered = header_items(headers, "sec-websocket-protocol");
    return std::ranges::find(offered, subprotocol) != offered.end();
}

HttpResponse upgrade_required(std::string_view text) {
    HttpResponse response = HttpResponse::plain(426, text);
    response.headers.insert(response.headers.end(), {{"Upgrade", "websocket"}, {"Sec-WebSocket-Version", "13"}});
    return response;
}

}  // namespace

bool asks_for_websocket(const HttpRequest& request) { return header_lists(request.headers, "upgrade", "websocket"); }

HttpResponse answer_upgrade(const HttpRequest& request, std::span<const std::string> subprotocols) {
    const HttpHeaders& headers = request.headers;
    const std::string_view key = find_header(headers, "sec-websocket-key").value_or("");
    if (!asks_for_websocket(request)) return upgrade_required("This port speaks WebSocket.");
    if (request.method != "GET") return HttpResponse::plain(400, "A WebSocket opens with GET.");
    if (request.version < 11) return HttpResponse::plain(505, "A WebSocket needs HTTP/1.1.");
    if (!find_header(headers, "host")) return HttpResponse::plain(400, "The Host header is missing.");
    if (!header_lists(headers, "connection", "upgrade"))
        return HttpResponse::plain(400, "Connection must list Upgrade.");
    if (!is_key(key)) return HttpResponse::plain(400, "Sec-WebSocket-Key must be 16 bytes in base64.");
    if (find_header(headers, "sec-websocket-version") != "13") return upgrade_required("Only version 13 is spoken.");

    HttpResponse response{101, {{"Upgrade", "websocket"}, {"Sec-WebSocket-Accept", accept_key(key)}}};
    const auto chosen =
        std::ranges::find_if(subprotocols, [&](const std::string& name) { return offers(headers, name); });
    if (chosen != subprotocols.end()) response.headers.emplace_back("Sec-WebSocket-Protocol", *chosen);
    return response;
}

HttpRequest upgrade_request(std::string_view host, std::string_view target, HttpHeaders headers) {
    std::array<unsigned char, key_size> key{};
    if (RAND_bytes(key.data(), key.size()) != 1) throw Error("the system gave no random bytes for a WebSocket key");
    const auto is_host = [](const auto& header) { return strcasecmp(header.first.c_str(), "host") == 0; };
    if (std::none_of(headers.begin(), headers.end(), is_host)) headers.emplace(headers.begin(), "Host", host);
    headers.insert(headers.end(), {{"Upgrade", "websocket"},
                                   {"Connection", "Upgrade"},
                                   {"Sec-WebSocket-Version", "13"},
                                   {"Sec-WebSocket-Key", base64(key)}});
    return {.method = "GET", .target = std::string(target), .headers = std::move(headers)};
}

void check_upgrade(std::string_view key, HttpHeaders sent, const HttpResponse& response) {
    const HttpHeaders& headers = response.headers;
    if (response.status != 101) throw Error("the server answered with HTTP status {}", response.status);
    if (!header_lists(headers, "upgrade", "websocket") || !header_lists(headers, "connection", "upgrade")) {
        throw Error("the server's answer is no upgrade to WebSocket");
    }
    if (find_header(headers, "sec-websocket-accept") != accept_key(key)) {
        throw Error("the server's Sec-WebSocket-Accept is wrong");
    }
    if (find_header(headers, "sec-websocket-extensions"))
        throw Error("the server chose an extension, and we have none");
    for (auto& header : sent) {
        for (char& letter : header.first) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
    if (const auto chosen = find_header(headers, "sec-websocket-protocol"); chosen && !offers(sent, *chosen)) {
        throw Error("the server chose a subprotocol that was not offered");
    }
}

}  // namespace skyloom::net
