// Converts Lua values to and from their stored form and JSON. See values.d.lua.
#include <array>

#include "framework/lua/binding/binding.h"
#include "framework/lua/loading/runtime.h"
#include "services/wire/change_writer.h"
#include "services/wire/changes.h"
#include "services/wire/json.h"
#include "services/wire/lua_value.h"
#include "services/wire/value.h"

namespace skyloom::wire {

namespace {

[[noreturn]] void refuse_to_store(const ValueError& error, std::string_view root) {
    throw Error("cannot store the value: {}", error.describe(root));
}

std::string encode(lua_State* L, std::string_view root) {
    lua_settop(L, 2);
    try {
        return value_at(L, 2);
    } catch (const ValueError& error) {
        refuse_to_store(error, root);
    }
}

std::string encode_state(lua_State* L) {
    std::string bytes;
    try {
        append_state(L, 1, 0, bytes);
    } catch (const ValueError& error) {
        refuse_to_store(error, "state");
    }
    return bytes;
}

std::tuple<std::string, bool> changes(lua_State* L) {
    try {
        Changes found = changes_at(L, 1);
        return {std::move(found.bytes), found.is_whole};
    } catch (const ValueError& error) {
        refuse_to_store(error, "state");
    }
}

std::string apply(std::string_view value, std::string_view steps) { return apply_changes(value, steps); }

lua::Pushed decode(lua_State* L, std::string_view bytes) {
    push_value(L, bytes);
    return {1};
}

lua::Pushed mark(lua_State* L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_settop(L, 1);
    mark_plain_table(L, 1);
    return {1};
}

std::string to_json(lua_State* L) {
    try {
        std::string text;
        write_json(value_at(L, 1), text);
        return text;
    } catch (const ValueError& error) {
        throw Error("cannot encode as JSON: {}", error.describe("value"));
    }
}

lua::Pushed from_json(lua_State* L, std::string_view text) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    std::string value;
    if (const auto fault = read_json(text, max_value_depth, value)) {
        throw Error("cannot decode the JSON: {}", fault->reason);
    }
    lua::protect(L, [&] { push_value(L, value); });
    return {1};
}

std::string compact(std::string_view steps) { return compact_changes(steps); }

constexpr std::array functions{
    luaL_Reg{"compact", lua::bind<compact>},
    luaL_Reg{"encode", lua::bind<encode>},
    luaL_Reg{"decode", lua::bind<decode>},
    luaL_Reg{"mark", lua::bind<mark>},
    luaL_Reg{"to_json", lua::bind<to_json>},
    luaL_Reg{"from_json", lua::bind<from_json>},
    luaL_Reg{"encode_state", lua::bind<encode_state>},
    luaL_Reg{"changes", lua::bind<changes>},
    luaL_Reg{"apply", lua::bind<apply>},
};

}  // namespace

void add_value_module(lua::Runtime& runtime) { runtime.add_module("skyloom.internal.wire.values", functions); }

}  // namespace skyloom::wire
