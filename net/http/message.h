#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "net/endpoint.h"

namespace skyloom::net {

/// In the order sent. The names of parsed headers are in lower case.
using HttpHeaders = std::vector<std::pair<std::string, std::string>>;

/// The first header called `name`.
std::optional<std::string_view> find_header(const HttpHeaders& headers, std::string_view name);

struct HttpRequest {
    std::string method;
    /// The path and the query, not decoded.
    std::string target;
    HttpHeaders headers;
    std::string body;
    /// 10 or 11.
    unsigned version = 11;
    bool keep_alive = true;
    Endpoint peer;

    /// The target without its query. It is not decoded.
    std::string_view path() const { return std::string_view(target).substr(0, target.find('?')); }
    /// Whether the client says that it has the version with that ETag.
    bool has_cached(std::string_view tag) const;
};

/// A body that is too large to hold whole. It is read on a thread that may block.
class HttpBodySource {
public:
    virtual ~HttpBodySource() = default;

    virtual std::uint64_t size() const = 0;
    /// The next bytes, at most `most`. Empty on failure.
    virtual std::string read(std::size_t most) = 0;
};

struct HttpResponse {
    unsigned status = 200;
    /// Content-Length, Connection and Date are added. A name or value with a line break turns the response into a 500.
    HttpHeaders headers;
    std::string body;
    /// In place of `body`.
    std::shared_ptr<HttpBodySource> source;

    bool may_have_body() const { return status >= 200 && status != 204 && status != 304; }

    /// With `text` and a line break as a plain-text body.
    static HttpResponse plain(unsigned status, std::string_view text);
};

/// Call it once, on any thread. It leaves the body out for HEAD.
using HttpResponder = std::function<void(HttpResponse response)>;

/// Called on a socket thread, so it must not block. A connection's next request waits for the response.
/// To add routes, write one that passes what it does not know to the next.
using HttpHandler = std::function<void(HttpRequest request, HttpResponder respond)>;

}  // namespace skyloom::net
