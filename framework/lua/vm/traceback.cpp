#include "framework/lua/vm/traceback.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <vector>

#include "framework/core/text/json_string.h"
#include "framework/lua/binding/binding.h"

namespace skyloom::lua {

namespace {

/// Writes a value much as Lua source has it, within bounds. It runs no Lua code, and does not raise.
class ValueSketch {
public:
    explicit ValueSketch(lua_State* L) : state_(L) {}

    std::string of(int index, int depth) {
        const int type = lua_type(state_, index);
        if (type == LUA_TTABLE) return of_table(lua_absindex(state_, index), depth);
        if (type == LUA_TBOOLEAN) return lua_toboolean(state_, index) != 0 ? "true" : "false";
        if (lua_isinteger(state_, index) != 0) return std::to_string(lua_tointeger(state_, index));
        if (type == LUA_TNUMBER) return fmt::format("{}", lua_tonumber(state_, index));
        if (type != LUA_TSTRING) return fmt::format("<{}>", lua_typename(state_, type));
        const std::string_view text = view(state_, index);
        std::string quoted;
        std::ignore = append_json_string(quoted, as_utf8(text.substr(0, longest_string)));
        return text.size() > longest_string ? quoted + "..." : quoted;
    }

private:
    static constexpr std::size_t longest_string = 1000;
    static constexpr int deepest = 3;

    std::string of_key(int index) {
        if (lua_type(state_, index) == LUA_TSTRING && view(state_, index).size() <= longest_string) {
            const std::string_view key = view(state_, index);
            const auto is_plain = [](unsigned char each) { return std::isalnum(each) != 0 || each == '_'; };
            if (!key.empty() && std::all_of(key.begin(), key.end(), is_plain)) return std::string(key);
        }
        return fmt::format("[{}]", of(index, deepest));
    }

    std::string of_table(int table, int depth) {
        if (depth == deepest || lua_checkstack(state_, 2) == 0) return "{...}";
        std::vector<std::string> items;
        std::vector<std::string> fields;
        bool is_cut = false;
        for (lua_pushnil(state_); lua_next(state_, table) != 0; lua_pop(state_, 1)) {
            // A large table within must leave room for the fields beside it.
            is_cut = items.size() + fields.size() == (depth == 0 ? 20 : 8);
            if (is_cut) break;
            if (lua_isinteger(state_, -2) != 0 && lua_tointeger(state_, -2) == std::ssize(items) + 1) {
                items.push_back(of(-1, depth + 1));
            } else {
                fields.push_back(fmt::format("{} = {}", of_key(-2), of(-1, depth + 1)));
            }
        }
        if (is_cut) lua_pop(state_, 2);
        std::sort(fields.begin(), fields.end());
        items.insert(items.end(), fields.begin(), fields.end());
        if (is_cut) items.emplace_back("...");
        return fmt::format("{{{}}}", fmt::join(items, ", "));
    }

    lua_State* state_;
};

std::string sketch_argument(lua_State* L) { return ValueSketch(L).of(1, 0); }

}  // namespace

void push_error_text(lua_State* L, int index) {
    const int value = lua_absindex(L, index);
    const bool has_own_text = luaL_getmetafield(L, value, "__tostring") != LUA_TNIL;
    if (has_own_text) lua_pop(L, 1);
    if (has_own_text || !lua_istable(L, value)) {
        luaL_tolstring(L, value, nullptr);
        return;
    }
    lua_pushcfunction(L, bind<sketch_argument>);
    lua_pushvalue(L, value);
    lua_call(L, 1, 1);
}

int add_traceback(lua_State* L) {
    push_error_text(L, 1);
    luaL_traceback(L, L, lua_tostring(L, -1), 1);
    return 1;
}

std::string_view error_text(lua_State* L) {
    return lua_type(L, -1) == LUA_TSTRING ? view(L, -1) : "an error that cannot be shown as text";
}

std::string_view reason_in(std::string_view traceback) {
    constexpr std::size_t longest = 2000;
    // A zero byte could make it pass for a refusal.
    const std::string_view reason =
        traceback.substr(0, std::min(traceback.find("\nstack traceback:"), traceback.find('\0')));
    // In a chain of calls the first cause comes last.
    return reason.substr(reason.size() - std::min(reason.size(), longest));
}

Failure describe_failure(lua_State* L, lua_State* coroutine, int status) {
    const int top = lua_gettop(L);
    try {
        protect(L, [&] {
            if (status == LUA_YIELD) {
                lua_pushliteral(L, "coroutine.yield was called outside any coroutine of the program's own");
            } else {
                lua_xmove(coroutine, L, 1);
                lua_pushvalue(L, -1);
                lua_xmove(L, coroutine, 1);
            }
            push_error_text(L, -1);
            luaL_traceback(L, coroutine, lua_tostring(L, -1), 0);
        });
    } catch (const Raised&) {  // NOLINT(bugprone-empty-catch): the second error is reported instead
    }
    std::string text(error_text(L));
    lua_settop(L, top);
    return {std::string(reason_in(text)), text};
}

}  // namespace skyloom::lua
