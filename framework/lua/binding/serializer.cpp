#include "framework/lua/binding/serializer.h"

#include "framework/core/text/error.h"
#include "framework/lua/binding/binding.h"
#include "framework/lua/binding/value_walk.h"
#include "framework/lua/vm/vm.h"

namespace skyloom::lua {

namespace {

/// Uses only those parts of Lua's API that cannot raise.
class Packer {
public:
    Packer(lua_State* L, PackWriter& writer) : L_(L), writer_(writer) {}

    void value(int index, int type, int depth) {
        switch (type) {
            case LUA_TNIL: writer_.nil(); break;
            case LUA_TBOOLEAN: writer_.boolean(lua_toboolean(L_, index) != 0); break;
            case LUA_TSTRING: writer_.string(view(L_, index)); break;
            case LUA_TLIGHTUSERDATA: writer_.pointer(lua_touserdata(L_, index)); break;
            case LUA_TTABLE: table(index, depth + 1); break;
            case LUA_TNUMBER: write_number(L_, index, writer_); break;
            default: throw Error("cannot pack a {}", lua_typename(L_, type));
        }
    }

private:
    void table(int index, int depth) {
        constexpr int room = 8;
        if (depth > max_pack_depth) {
            throw Error("cannot pack tables nested more than {} deep: does one contain itself?", max_pack_depth);
        }
        if (lua_checkstack(L_, room) == 0) throw std::bad_alloc();
        const int top = lua_gettop(L_);
        if (push_pairs_metamethod(index)) {
            iterated_table(index, top + 2, depth);
            lua_settop(L_, top);
        } else {
            plain_table(index, top + 1, depth);
        }
        writer_.end_table();
    }

    /// On true, the metatable is left below the metamethod.
    bool push_pairs_metamethod(int index) {
        if (lua_getmetatable(L_, index) == 0) return false;
        push_kept(L_, kept_pairs_name);
        if (lua_rawget(L_, -2) != LUA_TNIL) return true;
        lua_pop(L_, 2);
        return false;
    }

    void plain_table(int index, int key, int depth) {
        const auto length = static_cast<lua_Integer>(lua_rawlen(L_, index));
        writer_.begin_table(static_cast<std::size_t>(length));
        for (lua_Integer i = 1; i <= length; ++i) {
            value(key, lua_rawgeti(L_, index, i), depth);
            lua_pop(L_, 1);
        }
        for (lua_pushnil(L_); lua_next(L_, index) != 0; lua_pop(L_, 1)) {
            const int key_type = lua_type(L_, key);
            if (key_type == LUA_TNUMBER && lua_isinteger(L_, key) != 0) {
                if (const lua_Integer i = lua_tointeger(L_, key); i > 0 && i <= length) continue;
            }
            const unsigned calls_before = metamethod_calls_;
            value(key, key_type, depth);
            value(key + 1, lua_type(L_, key + 1), depth);
            if (metamethod_calls_ != calls_before) check_key_remains(L_, index, key);
        }
    }

    void iterated_table(int index, int iterator, int depth) {
        writer_.begin_table();
        lua_pushvalue(L_, index);
        call(1, 3);
        const int key = iterator + 2;
        while (true) {
            for (int i = iterator; i <= key; ++i) lua_pushvalue(L_, i);
            call(2, 2);
            if (lua_isnil(L_, key + 1)) return;
            lua_copy(L_, key + 1, key);
            value(key, lua_type(L_, key), depth);
            value(key + 2, lua_type(L_, key + 2), depth);
            lua_pop(L_, 2);
        }
    }

    void call(int arguments, int results) {
        ++metamethod_calls_;
        if (lua_pcall(L_, arguments, results, 0) != LUA_OK) throw Raised();
    }

    lua_State* L_;
    PackWriter& writer_;
    unsigned metamethod_calls_ = 0;
};

class Unpacker {
public:
    Unpacker(lua_State* L, std::string_view bytes) : L_(L), reader_(bytes), unclaimed_(std::ssize(bytes)) {}

    int all() {
        constexpr int at_once = 8;
        int count = 0;
        for (; !reader_.at_end(); ++count) {
            if (count % at_once == 0) luaL_checkstack(L_, at_once + 1, "too many values to unpack");
            value(reader_.next(), 0);
        }
        return count;
    }

private:
    using Kind = PackedValue::Kind;

    [[gnu::always_inline]] void value(const PackedValue& value, int depth) {
        switch (value.kind) {
            case Kind::nil: lua_pushnil(L_); break;
            case Kind::boolean: lua_pushboolean(L_, static_cast<int>(value.integer)); break;
            case Kind::integer: lua_pushinteger(L_, value.integer); break;
            case Kind::real: lua_pushnumber(L_, value.real); break;
            case Kind::string: push(L_, value.string); break;
            case Kind::pointer: lua_pushlightuserdata(L_, value.pointer); break;
            case Kind::table: table(value.integer, depth + 1); break;
        }
    }

    void table(std::int64_t length, int depth) {
        if (depth > max_pack_depth) throw Error("cannot unpack tables nested more than {} deep", max_pack_depth);
        // Each item takes a byte or more, so the lengths of all arrays together are bounded too.
        unclaimed_ -= length;
        if (unclaimed_ < 0) throw Error("cannot unpack: the bytes hold arrays that are longer than they are");
        luaL_checkstack(L_, 2 * pairs_ahead + 2, "tables nested too deep to unpack");
        if (length > 0) {
            lua_createtable(L_, static_cast<int>(length), 0);
            for (std::int64_t i = 1; i <= length; ++i) {
                value(reader_.next(), depth);
                lua_rawseti(L_, -2, i);
            }
        } else if (record(depth)) {
            return;
        }
        while (pair(depth)) lua_rawset(L_, -3);
    }

    // The first pairs are read before their table is made, so that a small one is made at its size and never
    // rehashed. True if there are no more.
    bool record(int depth) {
        lua_pushnil(L_);
        const int place = lua_gettop(L_);
        int count = 0;
        while (count < pairs_ahead && pair(depth)) ++count;
        lua_createtable(L_, 0, count);
        lua_replace(L_, place);
        for (int i = 0; i < count; ++i) lua_rawset(L_, place);
        return count < pairs_ahead;
    }

    bool pair(int depth) {
        const PackedValue key = reader_.next();
        if (key.kind == Kind::nil) return false;
        value(key, depth);
        value(reader_.next(), depth);
        return true;
    }

    static constexpr int pairs_ahead = 16;

    lua_State* L_;
    PackReader reader_;
    std::int64_t unclaimed_;
};

static_assert(std::is_trivially_destructible_v<Unpacker>);

}  // namespace

void pack(lua_State* L, int first, int last, PackWriter& writer) {
    Packer packer(L, writer);
    for (int index = first; index <= last; ++index) packer.value(index, lua_type(L, index), 0);
}

int unpack(lua_State* L, std::string_view bytes) { return Unpacker(L, bytes).all(); }

}  // namespace skyloom::lua
