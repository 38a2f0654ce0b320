// Binds hiredis to Lua, to encode commands and parse replies. The service owns the socket.
#include <hiredis.h>

#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <vector>

#include "framework/core/text/error.h"
#include "framework/lua/binding/userdata.h"
#include "services/skynet/drivers/modules.h"

namespace skyloom::drivers {

namespace {

struct Parser {
    std::unique_ptr<redisReader, decltype(&redisReaderFree)> reader{redisReaderCreate(), redisReaderFree};
    /// Held here while it is being pushed, which can raise.
    std::unique_ptr<void, decltype(&freeReplyObject)> reply{nullptr, freeReplyObject};
};

/// Pushes Lua's own text of a float, or a longer one where those 14 digits would round it. It can raise.
void push_float_text(lua_State* L, int index) {
    const double value = lua_tonumber(L, index);
    if (std::strtod(luaL_tolstring(L, index, nullptr), nullptr) == value) return;
    lua_pop(L, 1);
    std::array<char, 32> buffer{};
    const std::string_view digits(buffer.data(),
                                  std::to_chars(buffer.data(), buffer.data() + buffer.size(), value).ptr);
    lua::push(L, digits);
    if (digits.find_first_of(".e") != std::string_view::npos) return;
    lua_pushliteral(L, ".0");
    lua_concat(L, 2);
}

/// Pushes an argument's text and returns null; or, if it has no text, returns its description. It can raise.
const char* push_argument(lua_State* L, int index) {
    const int type = lua_type(L, index);
    if (type == LUA_TNIL) return "nil";
    if (type == LUA_TNUMBER && lua_isinteger(L, index) == 0) {
        if (std::isnan(lua_tonumber(L, index))) return "NaN";
        push_float_text(L, index);
        return nullptr;
    }
    if (type != LUA_TSTRING && type != LUA_TNUMBER && type != LUA_TBOOLEAN) {
        if (luaL_getmetafield(L, index, "__tostring") == LUA_TNIL) {
            return lua_pushfstring(L, "a %s: encode it as a string first", lua_typename(L, type));
        }
        lua_pop(L, 1);
    }
    luaL_tolstring(L, index, nullptr);
    return nullptr;
}

lua::Pushed text_of_argument(lua_State* L) {
    lua_settop(L, 1);
    if (const char* what = push_argument(L, 1)) throw Error("a Redis key or topic is {}", what);
    return {1};
}

/// Raises if the list at `index` holds anything that its first `count` items leave out.
void check_is_whole_list(lua_State* L, int index, lua_Integer count) {
    // An object may keep its items anywhere.
    if (luaL_getmetafield(L, index, "__index") != LUA_TNIL) return lua_pop(L, 1);
    for (lua_pushnil(L); lua_next(L, index) != 0; lua_pop(L, 1)) {
        const lua_Integer place = lua_isinteger(L, -2) != 0 ? lua_tointeger(L, -2) : 0;
        if (place >= 1 && place <= count) continue;
        luaL_error(L, "a table of Redis arguments must be a list with no gaps, and this one has the key %s",
                   luaL_tolstring(L, -2, nullptr));
    }
}

/// Replaces the list at `index`, which is the top, with its items. It can raise.
void spread(lua_State* L, int index) {
    const bool is_counted = lua_getfield(L, index, "n") == LUA_TNUMBER;
    const lua_Integer count = is_counted ? lua_tointeger(L, -1) : luaL_len(L, index);
    lua_pop(L, 1);
    if (count >= LUAI_MAXSTACK || lua_checkstack(L, static_cast<int>(count) + LUA_MINSTACK) == 0) {
        luaL_error(L, "a Redis command cannot have %I arguments: split it", count);
    }
    if (!is_counted) check_is_whole_list(L, index, count);
    for (lua_Integer item = 1; item <= count; ++item) lua_geti(L, index, item);
    lua_remove(L, index);
}

/// Takes a command in any of the forms `("GET", "a")`, `("GET", {"a"})` and `({"GET", "a"})`.
lua::Pushed encode(lua_State* L) {
    const int first_argument = lua_istable(L, 1) ? 1 : 2;
    if (lua_gettop(L) == 2 && lua_isnil(L, 2)) lua_settop(L, 1);
    if (lua_istable(L, first_argument)) {
        for (int index = first_argument + 1; index <= lua_gettop(L); ++index) {
            if (!lua_isnil(L, index)) throw Error("a list must hold all the arguments of a Redis command");
        }
        lua_settop(L, first_argument);
        spread(L, first_argument);
    }
    const int count = lua_gettop(L);
    if (lua_type(L, 1) != LUA_TSTRING) throw Error("a Redis command starts with its name");
    for (int index = 2; index <= count; ++index) {
        if (lua_type(L, index) == LUA_TSTRING) continue;
        if (const char* what = push_argument(L, index)) {
            throw Error("argument {} of the Redis command {} is {}", index - 1, lua::view(L, 1), what);
        }
        lua_replace(L, index);
    }

    std::vector<std::size_t> sizes(static_cast<std::size_t>(count));
    std::vector<const char*> words(sizes.size());
    for (std::size_t i = 0; i < words.size(); ++i) words[i] = lua_tolstring(L, static_cast<int>(i) + 1, &sizes[i]);
    char* bytes = nullptr;
    const auto size = redisFormatCommandArgv(&bytes, count, words.data(), sizes.data());
    if (size < 0) throw std::bad_alloc();
    const std::unique_ptr<char, decltype(&redisFreeCommand)> command(bytes, redisFreeCommand);
    lua::protect(L, [&] { lua_pushlstring(L, bytes, static_cast<std::size_t>(size)); });
    return {1};
}

/// False if the reply is an error or holds one. It can raise.
bool push_reply(lua_State* L, const redisReply& reply) {
    bool succeeded = reply.type != REDIS_REPLY_ERROR;
    switch (reply.type) {
        case REDIS_REPLY_NIL: lua_pushnil(L); break;
        case REDIS_REPLY_INTEGER: lua_pushinteger(L, reply.integer); break;
        case REDIS_REPLY_ARRAY:
            luaL_checkstack(L, 2, "a Redis reply is nested too deeply");
            lua_createtable(L, static_cast<int>(reply.elements), 0);
            for (std::size_t i = 0; i < reply.elements; ++i) {
                if (!push_reply(L, *reply.element[i])) succeeded = false;
                lua_rawseti(L, -2, static_cast<lua_Integer>(i) + 1);
            }
            break;
        default: lua_pushlstring(L, reply.str, reply.len);
    }
    return succeeded;
}

lua::Pushed make_parser(lua_State* L) {
    if (!lua::Userdata<Parser>::push(L, [] { return Parser(); }).reader) throw std::bad_alloc();
    return {1};
}

lua::Pushed parse(lua_State* L, lua::Userdata<Parser> parser, std::optional<std::string_view> bytes) {
    redisReader* reader = parser->reader.get();
    if (bytes) redisReaderFeed(reader, bytes->data(), bytes->size());
    void* reply = nullptr;
    if (redisReaderGetReply(reader, &reply) != REDIS_OK) {
        throw Error("cannot read the Redis server's reply: {}", std::data(reader->errstr));
    }
    if (reply == nullptr) return {0};
    parser->reply.reset(reply);
    lua::push(L, push_reply(L, *static_cast<redisReply*>(reply)));
    parser->reply.reset();
    lua_insert(L, -2);
    return {2};
}

constexpr auto functions = std::to_array<luaL_Reg>({
    {"encode", lua::bind<encode>},
    {"text", lua::bind<text_of_argument>},
    {"parser", lua::bind<make_parser>},
    {"parse", lua::bind<parse>},
});

}  // namespace

std::span<const luaL_Reg> redis_functions() { return functions; }

}  // namespace skyloom::drivers
