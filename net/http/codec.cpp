#include "net/http/codec.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <charconv>

#include "framework/core/text/error.h"
#include "net/http/target.h"

namespace skyloom::net {

namespace {

/// Beast 1.81's `iequals` reads a byte past both strings when they differ in case.
bool equals_ignoring_case(std::string_view one, std::string_view other) {
    return boost::algorithm::iequals(one, other, std::locale::classic());
}

namespace http = boost::beast::http;

constexpr std::string_view line_breakers("\r\n\0", 3);

HttpHeaders copy_headers(const http::fields& fields) {
    HttpHeaders headers;
    for (const auto& field : fields) {
        std::string& name = headers.emplace_back(field.name_string(), field.value()).first;
        for (char& letter : name) letter = static_cast<char>(std::tolower(letter));
    }
    return headers;
}

HttpResponse error_response(boost::beast::error_code error) {
    if (error == http::error::header_limit) return HttpResponse::plain(431, "The headers are too large.");
    if (error == http::error::body_limit) return HttpResponse::plain(413, "The body is too large.");
    return HttpResponse::plain(400, fmt::format("This is not an HTTP request: {}.", error.message()));
}

/// Beast assumes that a request in any other coding has no body, and would parse the body as the next request.
/// HTTP/1.0 has no codings, so a proxy may disagree about where such a request ends.
bool has_known_coding(const http::request_header<>& head) {
    const auto [first, last] = head.equal_range(http::field::transfer_encoding);
    return std::all_of(first, last, [&](const auto& field) {
        return head.version() >= 11 && equals_ignoring_case(field.value(), "chunked");
    });
}

bool expects_continue(const HttpRequest& request) {
    return request.version >= 11 && header_lists(request.headers, "expect", "100-continue");
}

/// A number that is too large becomes the largest.
std::optional<std::uint64_t> read_position(std::string_view digits) {
    std::uint64_t position = UINT64_MAX;
    const char* end = std::from_chars(digits.begin(), digits.end(), position).ptr;
    return !digits.empty() && end == digits.end() ? std::optional(position) : std::nullopt;
}

void append_headers(std::string& head, const HttpHeaders& headers) {
    for (const auto& [name, value] : headers) head.append(name).append(": ").append(value).append("\r\n");
}

}  // namespace

struct HttpRequestParser::Beast {
    /// Takes one element, such as the head or a chunk's size, off the front of `bytes`.
    boost::beast::error_code take_from(std::string_view& bytes) {
        // Beast fails an assertion if a retry on the last chunk has fewer bytes than this. No body ends sooner.
        constexpr std::string_view shortest_end = "0\r\n\r\n";
        if (is_within_chunk_line && bytes.size() < shortest_end.size()) return http::error::need_more;

        // Beast limits each piece of the head that it is given, but not their sum, a chunk's line or the trailers.
        const bool in_head = !parser.is_header_done();
        const std::size_t allowed = max_http_head - (in_head ? head_size : 0);
        const std::string_view offered = bytes.substr(0, allowed);
        boost::beast::error_code error;
        const std::size_t used = parser.put(boost::asio::buffer(offered.data(), offered.size()), error);
        bytes.remove_prefix(used);
        if (in_head) head_size += used;
        is_within_chunk_line = !in_head && error == http::error::need_more;
        if (error == http::error::need_more && offered.size() == allowed) return http::error::header_limit;
        return !error && in_head ? finish_head() : error;
    }

    /// Copies the headers before Beast adds the trailers to them, which no proxy has checked.
    boost::beast::error_code finish_head() {
        const auto& head = parser.get();
        if (!has_known_coding(head)) return http::error::bad_transfer_encoding;
        request = {.method = std::string(head.method_string()),
                   .target = std::string(head.target()),
                   .headers = copy_headers(head),
                   .version = head.version(),
                   .keep_alive = parser.keep_alive()};
        target_error = resolve_target(request);
        return {};
    }

    http::request_parser<http::string_body> parser;
    HttpRequest request;
    const char* target_error = nullptr;
    std::size_t head_size = 0;
    bool is_within_chunk_line = false;
};

HttpRequestParser::HttpRequestParser(std::size_t max_body) : max_body_(max_body) {}

HttpRequestParser::~HttpRequestParser() = default;

HttpRequestParser::Event HttpRequestParser::next(std::string_view& bytes) {
    if (!beast_) {
        beast_ = std::make_unique<Beast>();
        beast_->parser.header_limit(max_http_head);
        beast_->parser.body_limit(max_body_);
    }
    auto& parser = beast_->parser;
    const bool had_head = parser.is_header_done();
    const auto is_head = [&] { return parser.get().method() == http::verb::head; };
    const auto refuse = [&](HttpResponse why) { return Event{.refusal = std::move(why), .is_head = is_head()}; };
    while (!parser.is_done() && !bytes.empty()) {
        const boost::beast::error_code error = beast_->take_from(bytes);
        if (error == http::error::need_more) break;
        if (error) return refuse(error_response(error));
        if (beast_->target_error != nullptr) return refuse(HttpResponse::plain(400, beast_->target_error));
    }
    if (!parser.is_done()) {
        const bool has_new_head = !had_head && parser.is_header_done();
        return {.is_continue_due = has_new_head && expects_continue(beast_->request)};
    }
    beast_->request.body = std::move(parser.get().body());
    Event event{.request = std::move(beast_->request), .is_head = is_head()};
    beast_.reset();
    return event;
}

std::optional<ByteRange> parse_range(std::string_view header, std::uint64_t size) {
    constexpr std::string_view unit = "bytes=";
    const std::size_t dash = header.find('-');
    if (!equals_ignoring_case(header.substr(0, unit.size()), unit) || dash == std::string_view::npos) {
        return std::nullopt;
    }
    const std::string_view before = header.substr(unit.size(), dash - unit.size());
    const std::string_view after = header.substr(dash + 1);
    if (before.empty()) {
        const std::optional<std::uint64_t> tail = read_position(after);
        if (!tail) return std::nullopt;
        return ByteRange{size - std::min(*tail, size), std::min(*tail, size)};
    }
    const std::optional<std::uint64_t> first = read_position(before);
    const std::optional<std::uint64_t> last = after.empty() ? UINT64_MAX : read_position(after);
    if (!first || !last || *last < *first) return std::nullopt;
    if (*first >= size) return ByteRange{};
    return ByteRange{*first, std::min(*last, size - 1) - *first + 1};
}

HttpResponse parse_response_head(std::string_view head) {
    http::response_parser<http::empty_body> parser;
    parser.header_limit(max_http_head);
    parser.skip(true);
    boost::beast::error_code error;
    parser.put(boost::asio::buffer(head.data(), head.size()), error);
    if (error) throw Error("the answer is not HTTP: {}", error.message());
    return {.status = parser.get().result_int(), .headers = copy_headers(parser.get())};
}

std::string format_response_head(const HttpResponse& response, std::string_view connection, WallTime now) {
    const std::string reason(http::obsolete_reason(http::int_to_status(response.status)));
    std::string head = fmt::format("HTTP/1.1 {} {}\r\n", response.status, reason);
    append_headers(head, response.headers);
    const auto is_date = [](const auto& header) { return equals_ignoring_case(header.first, "date"); };
    if (std::ranges::none_of(response.headers, is_date)) {
        head += fmt::format("Date: {:%a, %d %b %Y %H:%M:%S} GMT\r\n", fmt::gmtime(WallTime::clock::to_time_t(now)));
    }
    if (response.may_have_body()) {
        head += fmt::format("Content-Length: {}\r\n", response.source ? response.source->size() : response.body.size());
    }
    return head.append("Connection: ").append(connection).append("\r\n\r\n");
}

std::string format_request_head(const HttpRequest& request) {
    const auto breaks_target = [](unsigned char byte) { return byte <= ' '; };
    if (std::any_of(request.target.begin(), request.target.end(), breaks_target)) {
        throw Error("a URL may not hold a space or a control character");
    }
    if (!are_safe(request.headers)) throw Error("a header may not hold a line break, nor its name a colon");
    std::string head = fmt::format("{} {} HTTP/1.1\r\n", request.method, request.target);
    append_headers(head, request.headers);
    return head.append("\r\n");
}

bool are_safe(const HttpHeaders& headers) {
    return std::all_of(headers.begin(), headers.end(), [](const auto& header) {
        return !header.first.empty() && header.first.find(':') == std::string::npos &&
               (header.first + header.second).find_first_of(line_breakers) == std::string::npos;
    });
}

std::vector<std::string_view> header_items(const HttpHeaders& headers, std::string_view name) {
    std::vector<std::string_view> items;
    for (const auto& [each, value] : headers) {
        if (each != name) continue;
        for (const auto item : http::token_list(value)) items.emplace_back(item.data(), item.size());
    }
    return items;
}

bool header_lists(const HttpHeaders& headers, std::string_view name, std::string_view item) {
    const auto items = header_items(headers, name);
    return std::any_of(items.begin(), items.end(),
                       [&](std::string_view each) { return equals_ignoring_case(each, item); });
}

}  // namespace skyloom::net
