#include "services/skynet/cluster/lua_functions.h"

#include "framework/core/text/error.h"
#include "framework/lua/binding/binding.h"
#include "framework/lua/binding/payload.h"
#include "framework/lua/binding/userdata.h"
#include "services/skynet/cluster/codec.h"

namespace skyloom::net::cluster {

namespace {

using lua::bind;
using lua::Pushed;

/// After the three named arguments come the target, a name or an address, and the payload.
std::tuple<std::string, bool> encode_request(std::uint32_t session, bool is_send,
                                             std::optional<std::string_view> trace_tag, lua_State* L) {
    enum { target = 4, payload };
    const bool has_name = lua_type(L, target) == LUA_TSTRING;
    if (has_name ? lua_rawlen(L, target) == 0 : lua_type(L, target) != LUA_TNUMBER) {
        throw Error("a service in a cluster is given by its address or its name");
    }
    const auto address = static_cast<std::uint32_t>(has_name ? 0 : luaL_checkinteger(L, target));
    const std::string_view bytes = lua::view_payload(L, payload);
    const Request request{std::string(has_name ? lua::view(L, target) : ""),
                          address,
                          session,
                          is_send,
                          std::string(trace_tag.value_or("")),
                          std::string(bytes)};
    return {encode(request), !is_send || is_large(request)};
}

std::string encode_response(std::uint32_t session, bool succeeded, lua_State* L) {
    const std::string_view bytes = lua::view_payload(L, 3);
    return encode(Response{session, succeeded, std::string(bytes)});
}

void push_fields(lua_State* L, const Request& request) {
    request.name.empty() ? lua::push(L, request.address) : lua::push(L, request.name);
    lua::push(L, request.is_send ? std::nullopt : std::optional(request.session));
    lua::push(L, request.payload);
    if (!request.trace_tag.empty()) lua::push(L, request.trace_tag);
}

void push_fields(lua_State* L, const Response& response) {
    lua::push(L, response.session);
    lua::push(L, response.succeeded);
    lua::push(L, response.payload);
}

/// A decoder's function: it takes any new bytes, and returns the fields of the next message if there is one.
template <typename Message>
Pushed decode(std::optional<std::string_view> bytes, lua_State* L) {
    Decoder<Message>* decoder = lua::Userdata<Decoder<Message>>::find(L, lua_upvalueindex(1));
    if (decoder == nullptr) throw Error("the decoder has been collected");
    if (bytes) decoder->feed(*bytes);
    const int top = lua_gettop(L);
    if (const auto message = decoder->next()) lua::protect(L, [&] { push_fields(L, *message); });
    return {lua_gettop(L) - top};
}

template <typename Message>
Pushed make_decoder(lua_State* L) {
    lua::Userdata<Decoder<Message>>::push(L, [] { return Decoder<Message>(); });
    lua_pushcclosure(L, bind<decode<Message>>, 1);
    return {1};
}

}  // namespace

std::span<const luaL_Reg> lua_functions() {
    static constexpr auto functions = std::to_array<luaL_Reg>({
        {"encode_request", bind<encode_request>},
        {"encode_response", bind<encode_response>},
        {"request_decoder", bind<make_decoder<Request>>},
        {"response_decoder", bind<make_decoder<Response>>},
    });
    return functions;
}

}  // namespace skyloom::net::cluster
