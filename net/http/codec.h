// HTTP/1.1 as bytes, on Beast's parser. Nothing here knows of sockets.
#pragma once

#include "framework/core/scheduler/clock.h"
#include "net/http/message.h"

namespace skyloom::net {

/// The longest first line with its headers. It also bounds a chunk's line, and the trailers.
constexpr std::size_t max_http_head = std::size_t{32} << 10;

/// Reads one request after another. One thread at a time.
class HttpRequestParser {
public:
    struct Event {
        /// Set when a request is complete. Its target is a path, or the "*" of OPTIONS.
        std::optional<HttpRequest> request;
        /// Set when the bytes are malformed or too large. Parsing cannot continue.
        std::optional<HttpResponse> refusal;
        /// The client holds its body back until it gets "100 Continue".
        bool is_continue_due = false;
        /// The request or the refusal is for HEAD, so its response has no body.
        bool is_head = false;
    };

    explicit HttpRequestParser(std::size_t max_body);
    ~HttpRequestParser();

    /// Takes bytes off the front of `bytes`, up to the end of a request. What it leaves must be offered again.
    Event next(std::string_view& bytes);

private:
    struct Beast;

    std::size_t max_body_;
    std::unique_ptr<Beast> beast_;
};

struct ByteRange {
    std::uint64_t first = 0;
    std::uint64_t size = 0;
};

/// What the value of a Range header selects of a body of `size` bytes: an empty range if that lies past its end.
/// Nothing if the header is to be ignored, because it is malformed or asks for several.
std::optional<ByteRange> parse_range(std::string_view header, std::uint64_t size);

/// Reads a status line and headers, with the empty line after them. Throws if they are not that.
HttpResponse parse_response_head(std::string_view head);

/// The status line, the headers and the empty line. `connection` is the value of that header, and `now` that of Date
/// unless the response has its own.
std::string format_response_head(const HttpResponse& response, std::string_view connection, WallTime now);

/// Throws if a part would break the line that it is on.
std::string format_request_head(const HttpRequest& request);

/// False if a name or value would break the line that it is on.
bool are_safe(const HttpHeaders& headers);

/// The items of all the comma-separated headers called `name`.
std::vector<std::string_view> header_items(const HttpHeaders& headers, std::string_view name);
/// Whether one of them is `item`, in any case.
bool header_lists(const HttpHeaders& headers, std::string_view name, std::string_view item);

}  // namespace skyloom::net
