// Binds the store and its documents to Lua. store.d.lua describes each function.
#include <bit>

#include "framework/core/text/error.h"
#include "framework/lua/binding/userdata.h"
#include "services/skynet/shared/store.h"

namespace skyloom {

template <>
struct lua::Parameter<const shared::Document&> {
    static const shared::Document& read(lua_State* L, int& index) {
        const shared::DocumentPtr& document = *Parameter<Userdata<shared::DocumentPtr>>::read(L, index);
        if (!document) throw Error("this version of the shared table has been released");
        return *document;
    }
};

}  // namespace skyloom

namespace skyloom::shared {

namespace {

using lua::bind;
using lua::Context;
using lua::Pushed;
using Kind = Item::Kind;

/// A table is pushed as nil.
void push_item(lua_State* L, const Item& item) {
    switch (item.kind) {
        case Kind::nil:
        case Kind::table: lua_pushnil(L); break;
        case Kind::boolean: lua::push(L, item.bits != 0); break;
        case Kind::integer: lua::push(L, item.bits); break;
        case Kind::real: lua::push(L, std::bit_cast<double>(item.bits)); break;
        case Kind::string: lua::push(L, item.text); break;
        case Kind::pointer: lua_pushlightuserdata(L, std::bit_cast<void*>(item.bits)); break;
        case Kind::c_function: lua_pushcfunction(L, std::bit_cast<lua_CFunction>(item.bits)); break;
        case Kind::lua_function:
            if (luaL_loadbufferx(L, item.text.data(), item.text.size(), "=shared", "b") != LUA_OK) lua_error(L);
            break;
    }
}

void release(lua::Userdata<DocumentPtr> document) { document->reset(); }

Pushed open(std::string_view name, Context<Store> store, lua_State* L) {
    return {lua::Userdata<DocumentPtr>::push(L, [&] { return store->find(name); }) ? 1 : 0};
}

bool is_current(std::string_view name, const Document& document, Context<Store> store) {
    return store->find(name).get() == &document;
}

Pushed names(Context<Store> store, lua_State* L) {
    const std::vector<std::string> all = store->names();
    lua::protect(L, [&] {
        lua_newtable(L);
        for (const std::string& name : all) {
            lua::push(L, name);
            lua_rawseti(L, -2, luaL_len(L, -2) + 1);
        }
    });
    return {1};
}

/// The third argument is the table, or nil to free the name.
bool publish(std::string_view name, bool replaces, Context<Store> store, lua_State* L) {
    lua_settop(L, 3);
    if (lua_isnil(L, 3)) return store->publish(name, nullptr, replaces);
    luaL_checktype(L, 3, LUA_TTABLE);
    lua_pushvalue(L, 3);
    return store->publish(name, std::make_shared<const Document>(L), replaces);
}

lua::AwaitReply await_change(std::string_view name, const Document& known, Context<Store> store, lua_State* L) {
    store->watch(name, &known, lua::expect_reply(L));
    return {};
}

std::tuple<std::uint32_t, std::uint32_t> measure(const Document& document, TableId id) {
    return {document.table(id).weight, document.table(id).length};
}

/// The third argument is the key. Returns the value, or nil and the id of a table.
Pushed get(const Document& document, TableId id, lua_State* L) {
    const Document::Table& table = document.table(id);
    const auto position = document.find(table, Item::key_at(L, 3));
    const Item value = position ? document.value(table, *position) : Item();
    push_item(L, value);
    return {value.kind == Kind::table ? 1 + lua::push(L, value.table()) : 1};
}

/// The third argument is the previous key, or nil.
Pushed next_key(const Document& document, TableId id, lua_State* L) {
    const Document::Table& table = document.table(id);
    std::uint32_t position = 0;
    if (!lua_isnoneornil(L, 3)) {
        const auto before = document.find(table, Item::key_at(L, 3));
        if (!before) throw Error("invalid key to 'next'");
        position = *before + 1;
    }
    while (position < table.length && document.value(table, position).kind == Kind::nil) ++position;
    push_item(L, position < table.entries ? document.key(table, position) : Item());
    return {1};
}

std::optional<TableId> counterpart(const Document& document, TableId id, const Document& other) {
    return document.counterpart(id, other);
}

/// The arguments of `copy` after the id, each of which may be nil.
enum CopyArgument { made_tables = 3, metatable, target };

void push_copy(lua_State* L, const Document& document, TableId id, int depth);

void fill(lua_State* L, const Document& document, const Document::Table& table, int depth) {
    for (std::uint32_t position = 0; position < table.entries; ++position) {
        push_item(L, document.key(table, position));
        const Item value = document.value(table, position);
        value.kind == Kind::table ? push_copy(L, document, value.table(), depth + 1) : push_item(L, value);
        lua_rawset(L, -3);
    }
    lua_pushvalue(L, metatable);
    lua_setmetatable(L, -2);
}

void push_copy(lua_State* L, const Document& document, TableId id, int depth) {
    if (depth > Document::max_depth) throw Error("cannot copy a shared table that contains itself");
    luaL_checkstack(L, 4, "tables nested too deep to copy");
    const bool remembers = lua_istable(L, made_tables);
    if (remembers) {
        if (lua_rawgeti(L, made_tables, static_cast<lua_Integer>(id)) != LUA_TNIL) return;
        lua_pop(L, 1);
    }
    const Document::Table& table = document.table(id);
    lua_createtable(L, static_cast<int>(table.length), static_cast<int>(table.entries - table.length));
    fill(L, document, table, depth);
    if (remembers) {
        lua_pushvalue(L, -1);
        lua_rawseti(L, made_tables, static_cast<lua_Integer>(id));
    }
}

Pushed copy(const Document& document, TableId id, lua_State* L) {
    lua_settop(L, target);
    if (!lua_isnil(L, metatable)) luaL_checktype(L, metatable, LUA_TTABLE);
    lua_istable(L, target) ? fill(L, document, document.table(id), 0) : push_copy(L, document, id, 0);
    return {1};
}

/// A proxy's read, in one step. After the id come `made_tables`, `metatable`, the key, and the weight up to which a
/// table is copied. Returns the value and its weight; or nil and the id of a heavier table.
Pushed fetch(const Document& document, TableId id, lua_State* L) {
    enum { key = metatable + 1, max_weight };
    const Document::Table& table = document.table(id);
    const auto position = document.find(table, Item::key_at(L, key));
    if (!position) return {0};
    const Item value = document.value(table, *position);
    if (value.kind != Kind::table) {
        push_item(L, value);
        return {value.kind == Kind::nil ? 1 : 1 + lua::push(L, value.text.size())};
    }
    const std::uint32_t weight = document.table(value.table()).weight;
    if (weight > luaL_checkinteger(L, max_weight))
        return {lua::push(L, std::tuple(std::optional<bool>(), value.table()))};
    push_copy(L, document, value.table(), 0);
    return {1 + lua::push(L, weight)};
}

}  // namespace

std::span<const luaL_Reg> lua_functions() {
    static constexpr auto functions = std::to_array<luaL_Reg>({
        {"open", bind<open>},
        {"release", bind<release>},
        {"is_current", bind<is_current>},
        {"names", bind<names>},
        {"publish", bind<publish>},
        {"await_change", bind<await_change>},
        {"measure", bind<measure>},
        {"get", bind<get>},
        {"next_key", bind<next_key>},
        {"counterpart", bind<counterpart>},
        {"copy", bind<copy>},
        {"fetch", bind<fetch>},
    });
    return functions;
}

}  // namespace skyloom::shared
