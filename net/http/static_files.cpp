#include "net/http/static_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <boost/url/pct_string_view.hpp>

#include "framework/core/text/error.h"
#include "net/descriptor.h"
#include "net/http/codec.h"
#include "net/network.h"

namespace skyloom::net {

namespace {

namespace fs = std::filesystem;

constexpr auto media_types = std::to_array<std::pair<const char*, const char*>>({
    {".html", "text/html; charset=utf-8"},
    {".htm", "text/html; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".mjs", "text/javascript; charset=utf-8"},
    {".txt", "text/plain; charset=utf-8"},
    {".json", "application/json"},
    {".map", "application/json"},
    {".webmanifest", "application/manifest+json"},
    {".xml", "application/xml"},
    {".wasm", "application/wasm"},
    {".pdf", "application/pdf"},
    {".zip", "application/zip"},
    {".png", "image/png"},
    {".jpg", "image/jpeg"},
    {".jpeg", "image/jpeg"},
    {".gif", "image/gif"},
    {".webp", "image/webp"},
    {".avif", "image/avif"},
    {".svg", "image/svg+xml"},
    {".ico", "image/x-icon"},
    {".woff", "font/woff"},
    {".woff2", "font/woff2"},
    {".ttf", "font/ttf"},
    {".otf", "font/otf"},
    {".mp3", "audio/mpeg"},
    {".ogg", "audio/ogg"},
    {".opus", "audio/ogg"},
    {".flac", "audio/flac"},
    {".aac", "audio/aac"},
    {".wav", "audio/wav"},
    {".m4a", "audio/mp4"},
    {".mp4", "video/mp4"},
    {".webm", "video/webm"},
    {".gltf", "model/gltf+json"},
    {".glb", "model/gltf-binary"},
});

const char* media_type(const fs::path& file) {
    const fs::path extension = file.extension();
    for (const auto& [known, type] : media_types) {
        if (strcasecmp(known, extension.c_str()) == 0) return type;
    }
    return "application/octet-stream";
}

class FileSource final : public HttpBodySource {
public:
    FileSource(Descriptor file, ByteRange range) : file_(std::move(file)), next_(range.first), size_(range.size) {}

    std::uint64_t size() const override { return size_; }

    std::string read(std::size_t most) override {
        std::string part(most, '\0');
        part.resize(std::max<ssize_t>(::pread(file_.get(), part.data(), most, static_cast<off_t>(next_)), 0));
        next_ += part.size();
        return part;
    }

private:
    Descriptor file_;
    std::uint64_t next_;
    std::uint64_t size_;
};

/// Nothing for a broken escape, or one that hides a NUL.
std::optional<std::string> percent_decode(std::string_view text) {
    const auto escaped = boost::urls::make_pct_string_view(text);
    if (!escaped) return std::nullopt;
    std::string decoded = escaped->decode();
    return decoded.find('\0') == std::string::npos ? std::optional(std::move(decoded)) : std::nullopt;
}

/// This also catches "..".
bool has_hidden_part(const fs::path& path) {
    return std::any_of(path.begin(), path.end(), [](const fs::path& part) { return part.native().starts_with('.'); });
}

/// Follows links, and returns nothing unless they end at something visible inside `folder`.
std::optional<fs::path> locate(const fs::path& folder, const fs::path& relative) {
    if (has_hidden_part(relative)) return std::nullopt;
    std::error_code error;
    const fs::path root = fs::canonical(folder, error);
    const fs::path found = error ? fs::path() : fs::canonical(root / relative, error);
    if (error || (found != root && has_hidden_part(found.lexically_relative(root)))) return std::nullopt;
    return found;
}

HttpResponse not_found() { return HttpResponse::plain(404, "There is no such file."); }

/// Nothing if the client is to have the whole file, as when the parts that it has are of another version.
std::optional<ByteRange> range_wanted(const HttpRequest& request, std::string_view tag, std::uint64_t size) {
    const std::optional<std::string_view> header = find_header(request.headers, "range");
    const bool is_current = find_header(request.headers, "if-range").value_or(tag) == tag;
    return header && is_current && request.method == "GET" ? parse_range(*header, size) : std::nullopt;
}

HttpResponse serve_file(const fs::path& file, const char* type, const HttpRequest& request) {
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    Descriptor opened(::open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
    if (!opened && (errno == EMFILE || errno == ENFILE)) return HttpResponse::plain(503, "The server is busy.");
    struct stat status {};
    if (!opened || ::fstat(opened.get(), &status) != 0 || !S_ISREG(status.st_mode)) return not_found();

    const std::string tag =
        fmt::format("\"{:x}-{:x}.{:x}\"", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    HttpResponse response{.headers = {{"ETag", tag}, {"Cache-Control", "no-cache"}}};
    if (request.has_cached(tag)) {
        response.status = 304;
        return response;
    }
    const auto size = static_cast<std::uint64_t>(status.st_size);
    const std::optional<ByteRange> range = range_wanted(request, tag, size);
    if (range && range->size == 0) return {416, {{"Content-Range", fmt::format("bytes */{}", size)}}};
    if (range) {
        response.status = 206;
        const std::uint64_t last = range->first + range->size - 1;
        response.headers.emplace_back("Content-Range", fmt::format("bytes {}-{}/{}", range->first, last, size));
    }
    response.headers.insert(
        response.headers.end(),
        {{"Content-Type", type}, {"X-Content-Type-Options", "nosniff"}, {"Accept-Ranges", "bytes"}});
    response.source = std::make_shared<FileSource>(std::move(opened), range.value_or(ByteRange{0, size}));
    return response;
}

HttpResponse serve(const fs::path& folder, const HttpRequest& request) {
    if (request.method != "GET" && request.method != "HEAD") {
        HttpResponse response = HttpResponse::plain(405, "Files are fetched with GET or HEAD.");
        response.headers.emplace_back("Allow", "GET, HEAD");
        return response;
    }
    const std::string_view path = request.path();
    const std::optional<std::string> decoded = percent_decode(path);
    if (!decoded || !path.starts_with('/')) return HttpResponse::plain(400, "The path is malformed.");

    fs::path relative = fs::path(*decoded).relative_path();
    if (path.ends_with('/')) relative /= "index.html";
    const std::optional<fs::path> found = locate(folder, relative);
    if (!found) return not_found();
    if (std::error_code ignored; !path.ends_with('/') && fs::is_directory(*found, ignored)) {
        // The page's relative links need the slash. A relative Location cannot name another site.
        const std::string location =
            fmt::format(".{}/{}", path.substr(path.rfind('/')), request.target.substr(path.size()));
        return {301, {{"Location", location}}};
    }
    return serve_file(*found, media_type(relative), request);
}

}  // namespace

bool would_serve(const fs::path& folder, const fs::path& path) {
    std::error_code error;
    const fs::path relative = fs::relative(fs::absolute(path), fs::absolute(folder), error);
    return !error && (relative == "." || !has_hidden_part(relative));
}

HttpHandler static_files(Network& network, const fs::path& folder) {
    if (std::error_code ignored; !fs::is_directory(folder, ignored)) {
        throw Error("cannot serve the files in {}: there is no such folder", folder.string());
    }
    return [&network, root = fs::absolute(folder)](HttpRequest request, HttpResponder respond) {
        network.post_file_job(
            [root, request = std::move(request), respond = std::move(respond)] { respond(serve(root, request)); });
    };
}

}  // namespace skyloom::net
