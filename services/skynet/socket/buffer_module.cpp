// The byte buffer of `skynet.socketdriver`, for games that read raw socket messages. Its functions take a pool as their
// second argument, and ignore it.
#include "framework/core/text/error.h"
#include "framework/lua/binding/payload.h"
#include "services/skynet/socket/modules.h"

namespace skyloom::net {

namespace {

class Buffer {
public:
    std::string_view bytes() const { return std::string_view(bytes_).substr(start_); }

    void append(std::string_view more) {
        if (start_ > bytes_.size() / 2) std::string(bytes_, std::exchange(start_, 0)).swap(bytes_);
        bytes_ += more;
    }

    /// Valid until the next `append`.
    std::string_view take(std::size_t size) { return {bytes_.data() + std::exchange(start_, start_ + size), size}; }

private:
    std::string bytes_;
    std::size_t start_ = 0;
};

lua::Pushed make(lua_State* L) {
    lua::Userdata<Buffer>::push(L, [] { return Buffer(); });
    return {1};
}

std::size_t push(lua_State* L, lua::Userdata<Buffer> buffer) {
    const std::string_view bytes = lua::view_payload(L, 3);
    const OwnedBytes block = lua::take_payload(L, 3);
    buffer->append(bytes);
    return buffer->bytes().size();
}

std::tuple<std::optional<std::string_view>, std::size_t> pop(lua_State* L, lua::Userdata<Buffer> buffer) {
    const auto size = static_cast<std::size_t>(luaL_checkinteger(L, 3));
    if (size == 0 || size > buffer->bytes().size()) return {std::nullopt, buffer->bytes().size()};
    const std::string_view bytes = buffer->take(size);
    return {bytes, buffer->bytes().size()};
}

/// Without a pool it only says whether there is a line.
lua::Pushed read_buffered_line(lua_State* L, lua::Userdata<Buffer> buffer) {
    luaL_checkstring(L, 3);
    const std::string_view separator = lua::view(L, 3);
    const std::size_t found = buffer->bytes().find(separator);
    if (found == std::string_view::npos) return {0};
    if (!lua_istable(L, 2)) return {lua::push(L, true)};
    return {lua::push(L, buffer->take(found + separator.size()).substr(0, found))};
}

std::string_view read_all(lua::Userdata<Buffer> buffer) { return buffer->take(buffer->bytes().size()); }

void clear(std::optional<lua::Userdata<Buffer>> buffer) {
    if (buffer) **buffer = {};
}

void drop(lua_State* L) { lua::take_payload(L, 1); }

lua::Pushed to_pointer(lua_State* L, std::string_view bytes) { return {lua::push_owned_payload(L, bytes)}; }

std::uint64_t header(std::string_view bytes) {
    if (bytes.empty() || bytes.size() > 4) throw Error("a length takes 1 to 4 bytes, not {}", bytes.size());
    return read_big_endian(bytes);
}

constexpr auto buffer_table = std::to_array<luaL_Reg>({
    {"buffer", lua::bind<make>},
    {"push", lua::bind<push>},
    {"pop", lua::bind<pop>},
    {"readline", lua::bind<read_buffered_line>},
    {"readall", lua::bind<read_all>},
    {"clear", lua::bind<clear>},
    {"drop", lua::bind<drop>},
    {"str2p", lua::bind<to_pointer>},
    {"header", lua::bind<header>},
});

}  // namespace

std::span<const luaL_Reg> socket_buffer_functions() { return buffer_table; }

}  // namespace skyloom::net
