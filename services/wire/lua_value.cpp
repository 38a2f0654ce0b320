#include "services/wire/lua_value.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "framework/lua/binding/binding.h"
#include "framework/lua/binding/value_walk.h"
#include "framework/lua/vm/vm.h"
#include "services/wire/value.h"

namespace skyloom::wire {

namespace {

/// Its address is the registry key of the metatable that marks arrays.
constexpr char array_mark = 0;

void mark_as_array(lua_State* L, int table) {
    table = lua_absindex(L, table);
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &array_mark) == LUA_TNIL) {
        lua_pop(L, 1);
        lua_newtable(L);
        lua_pushvalue(L, -1);
        lua_rawsetp(L, LUA_REGISTRYINDEX, &array_mark);
    }
    lua_setmetatable(L, table);
}

/// Walks a Lua value. One thread.
class Encoder {
public:
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): `open_` is written before it is read
    Encoder(lua_State* L, std::string& out, FieldFilter* filter = nullptr) : L_(L), writer_(out), filter_(filter) {}

    void write(int index) { write(index, lua_type(L_, index)); }

    void write_raw(int index, int depth) {
        is_raw_ = true;
        std::fill_n(open_.begin(), depth_ = depth, nullptr);
        write(index);
    }

    void write_key(int key) {
        const int type = lua_type(L_, key);
        if (type != LUA_TSTRING && type != LUA_TNUMBER && type != LUA_TBOOLEAN) {
            throw ValueError(fmt::format("has a {} as a key", lua_typename(L_, type)));
        }
        write_scalar(key, type);
    }

private:
    void write(int index, int type) {
        type == LUA_TTABLE ? write_table(index) : write_scalar(index, type);
        if (writer_.size() > max_value_size) {
            throw ValueError(fmt::format("takes the whole past the limit of {} MiB", max_value_size >> 20U));
        }
    }

    // Without `flatten`, the compiler emits a call for each appended byte.
    [[gnu::flatten]] void write_scalar(int index, int type) {
        switch (type) {
            case LUA_TNONE:
            case LUA_TNIL: writer_.tag(Tag::nil); break;
            case LUA_TBOOLEAN: writer_.tag(lua_toboolean(L_, index) != 0 ? Tag::yes : Tag::no); break;
            case LUA_TSTRING: writer_.string(lua::view(L_, index)); break;
            case LUA_TNUMBER: lua::write_number(L_, index, writer_); break;
            default: refuse(type);
        }
    }

    [[noreturn, gnu::noinline]] void refuse(int type) const {
        throw ValueError(fmt::format("is a {}", lua_typename(L_, type)));
    }

    void write_table(int index) {
        const void* identity = lua_topointer(L_, index);
        if (std::find(open_.begin(), open_.begin() + depth_, identity) != open_.begin() + depth_) {
            throw ValueError("is a table that contains itself");
        }
        if (depth_ == max_value_depth) throw ValueError(fmt::format("is nested more than {} deep", max_value_depth));
        if (lua_checkstack(L_, 6) == 0) throw std::bad_alloc();
        open_[depth_++] = identity;

        const int top = lua_gettop(L_);
        const int original = index;
        bool marked = false;
        const bool has_metatable = lua_getmetatable(L_, index) != 0;
        if (has_metatable && is_raw_) {
            marked = is_marked_in_state(L_, index);
        } else if (has_metatable) {
            lua_rawgetp(L_, LUA_REGISTRYINDEX, &array_mark);
            marked = lua_rawequal(L_, -1, -2) != 0;
            if (!marked) {
                lua_pushvalue(L_, index);
                const auto expand = [this] { lua::expand_pairs(L_); };
                lua::protect(L_, expand, 1);
                index = lua_gettop(L_);
                ++expansions_;
            }
        }
        if (filter_ != nullptr) filter_->enter(original, index, depth_ - 1);
        const int free = (has_metatable ? lua_gettop(L_) : top) + 1;
        const auto length = static_cast<lua_Integer>(lua_rawlen(L_, index));
        if ((length > 0 || marked) && is_sequence(index, length)) {
            writer_.tag(marked ? Tag::marked_list : Tag::list);
            write_list(index, length, free);
        } else {
            writer_.tag(marked ? Tag::marked_map : Tag::map);
            write_map(index, free);
        }
        writer_.tag(Tag::end);
        if (has_metatable) lua_settop(L_, top);
        --depth_;
    }

    bool is_omitted(int key) const {
        return filter_ != nullptr && lua_type(L_, key) == LUA_TSTRING && filter_->omits(lua::view(L_, key), depth_ - 1);
    }

    bool is_sequence(int table, lua_Integer length) const {
        lua_Integer count = 0;
        for (lua_pushnil(L_); lua_next(L_, table) != 0;) {
            lua_pop(L_, 1);
            const lua_Integer key = lua_isinteger(L_, -1) != 0 ? lua_tointeger(L_, -1) : 0;
            if (key >= 1 && key <= length) {
                ++count;
            } else if (!is_omitted(-1)) {
                lua_pop(L_, 1);
                return false;
            }
        }
        return count == length;
    }

    /// `value` here, and `key` in `write_map`, is the first free index on the stack.
    void write_list(int table, lua_Integer length, int value) {
        for (lua_Integer key = 1; key <= length; ++key) {
            const int type = lua_rawgeti(L_, table, key);
            try {
                write(value, type);
            } catch (ValueError& error) {
                error.prepend_key({.tag = Tag::integer, .integer = key});
                throw;
            }
            lua_pop(L_, 1);
        }
    }

    void write_map(int table, int key) {
        for (lua_pushnil(L_); lua_next(L_, table) != 0; lua_pop(L_, 1)) {
            if (is_omitted(key)) continue;
            write_key(key);
            const unsigned expansions_before = expansions_;
            try {
                write(key + 1);
            } catch (ValueError& error) {
                std::string bytes;
                Encoder(L_, bytes).write(key);
                error.prepend_key(ValueReader(bytes).next());
                throw;
            }
            if (expansions_ != expansions_before) lua::check_key_remains(L_, table, key);
        }
    }

    lua_State* L_;
    ValueWriter writer_;
    FieldFilter* filter_;
    std::array<const void*, max_value_depth> open_;
    int depth_ = 0;
    bool is_raw_ = false;
    /// Counts the `__pairs` expansions, each of which may have run game code.
    unsigned expansions_ = 0;
};

void push_item(lua_State* L, ValueReader& reader, const Item& item);

void push_table(lua_State* L, ValueReader& reader, const Item& table) {
    luaL_checkstack(L, 4, "a value is nested too deep");
    lua_newtable(L);
    lua_Integer length = 0;
    for (Item item = reader.next(); item.tag != Tag::end; item = reader.next()) {
        push_item(L, reader, item);
        if (table.is_list()) {
            lua_rawseti(L, -2, ++length);
        } else {
            if (item.tag == Tag::nil || item.is_table() || std::isnan(item.real)) ValueReader::damaged();
            push_item(L, reader, reader.next());
            lua_rawset(L, -3);
        }
    }
    if (table.tag == Tag::marked_list || table.tag == Tag::marked_map) mark_as_array(L, -1);
}

void push_item(lua_State* L, ValueReader& reader, const Item& item) {
    switch (item.tag) {
        case Tag::nil: lua_pushnil(L); break;
        case Tag::no:
        case Tag::yes: lua::push(L, item.tag == Tag::yes); break;
        case Tag::integer: lua::push(L, item.integer); break;
        case Tag::real: lua::push(L, item.real); break;
        case Tag::string: lua::push(L, item.string); break;
        case Tag::end: ValueReader::damaged();
        default: push_table(L, reader, item);
    }
}

}  // namespace

std::string value_at(lua_State* L, int index) {
    std::string bytes;
    Encoder(L, bytes).write(lua_absindex(L, index));
    return bytes;
}

std::string filtered_value_at(lua_State* L, int index, FieldFilter& filter) {
    std::string bytes;
    Encoder(L, bytes, &filter).write(lua_absindex(L, index));
    return bytes;
}

void append_state(lua_State* L, int index, int depth, std::string& out) { Encoder(L, out).write_raw(index, depth); }

void append_key(lua_State* L, int index, std::string& out) { Encoder(L, out).write_key(index); }

bool is_marked(lua_State* L, int table) {
    if (lua_getmetatable(L, table) == 0) return false;
    lua_rawgetp(L, LUA_REGISTRYINDEX, &array_mark);
    const bool has_mark = lua_rawequal(L, -1, -2) != 0;
    lua_pop(L, 2);
    return has_mark;
}

bool is_marked_in_state(lua_State* L, int table) {
    if (lua_checkstack(L, 4) == 0) throw std::bad_alloc();
    if (is_marked(L, table)) return true;
    if (lua_getmetatable(L, table) == 0) return false;
    const int metatable = lua_gettop(L);
    // Lua keeps the name of each event, so pushing one allocates nothing.
    const bool is_proxy = (lua::push_kept(L, lua::kept_pairs_name), lua_rawget(L, metatable)) != LUA_TNIL &&
                          (lua_pushliteral(L, "__newindex"), lua_rawget(L, metatable)) != LUA_TNIL;
    lua_settop(L, metatable - 1);
    if (is_proxy) throw ValueError("is a proxy, with __pairs and __newindex (store the plain table)");
    return false;
}

void push_value(lua_State* L, std::string_view bytes) {
    ValueReader reader(bytes);
    push_item(L, reader, reader.next());
    if (!reader.rest().empty()) ValueReader::damaged();
}

void mark_plain_table(lua_State* L, int table) {
    if (is_marked(L, table)) return;
    if (lua_getmetatable(L, table) != 0) throw Error("cannot mark a table as an array: it has a metatable");
    mark_as_array(L, table);
}

}  // namespace skyloom::wire
