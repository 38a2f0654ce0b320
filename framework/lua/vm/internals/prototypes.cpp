#include "framework/lua/vm/internals/prototypes.h"

#include <boost/container_hash/hash.hpp>
#include <span>
#include <string_view>

#include "framework/lua/vm/internals/lua_headers.h"

namespace skyloom::lua {

namespace {

std::string_view text_of(const TString* string, std::string_view otherwise = "?") {
    return string != nullptr ? std::string_view(getstr(string), tsslen(string)) : otherwise;
}

template <typename T>
std::string_view bytes_of(const T* items, std::size_t count = 1) {
    return {reinterpret_cast<const char*>(items), count * sizeof(T)};
}

void mix(std::size_t& digest, std::string_view bytes) {
    boost::hash_combine(digest, std::hash<std::string_view>()(bytes));
}

void set_text(lua_State* L, const char* key, std::string_view text) {
    lua_pushlstring(L, text.data(), text.size());
    lua_setfield(L, -2, key);
}

void set_integer(lua_State* L, const char* key, auto value) {
    lua_pushinteger(L, static_cast<lua_Integer>(value));
    lua_setfield(L, -2, key);
}

/// Sets a field to a list that has a table for each item, which `fill` fills.
template <typename T>
void set_list(lua_State* L, const char* key, const T* items, int count, auto fill) {
    lua_createtable(L, count, 0);
    for (int index = 0; index < count; ++index) {
        lua_createtable(L, 0, 4);
        fill(items[index]);
        lua_rawseti(L, -2, index + 1);
    }
    lua_setfield(L, -2, key);
}

void set_dump(lua_State* L, const Proto& prototype) {
    const lua_Writer append = [](lua_State* /*L*/, const void* piece, std::size_t size, void* buffer) {
        return luaL_addlstring(static_cast<luaL_Buffer*>(buffer), static_cast<const char*>(piece), size), 0;
    };
    luaL_Buffer buffer;
    luaL_buffinit(L, &buffer);
    luaU_dump(L, &prototype, append, &buffer, 0);
    luaL_pushresult(&buffer);
    lua_setfield(L, -2, "dump");
}

void set_constants(lua_State* L, const Proto& prototype, std::size_t& shape) {
    lua_newtable(L);
    for (int index = 0; index < prototype.sizek; ++index) {
        const TValue* constant = &prototype.k[index];
        boost::hash_combine(shape, rawtt(constant));
        if (!ttisstring(constant) && !ttisnumber(constant)) continue;
        mix(shape, ttisstring(constant) ? text_of(tsvalue(constant)) : bytes_of(&constant->value_));
        setobj2s(L, L->top.p, constant);
        api_incr_top(L);
        lua_rawseti(L, -2, index);
    }
    lua_setfield(L, -2, "constants");
}

/// Fills the table on top, and returns the shape.
std::size_t describe(lua_State* L, const Proto& prototype) {
    luaL_checkstack(L, LUA_MINSTACK, nullptr);
    std::size_t shape = prototype.numparams | prototype.is_vararg << 8U | prototype.maxstacksize << 16U;
    set_text(L, "source", text_of(prototype.source, "=?"));
    set_integer(L, "line", prototype.linedefined);
    set_dump(L, prototype);
    set_text(L, "code", bytes_of(prototype.code, prototype.sizecode));
    mix(shape, bytes_of(prototype.code, prototype.sizecode));
    set_constants(L, prototype, shape);
    set_integer(L, "own_shape", shape);
    set_list(L, "locals", prototype.locvars, prototype.sizelocvars, [&](const LocVar& local) {
        set_text(L, "name", text_of(local.varname));
        set_integer(L, "from", local.startpc);
        set_integer(L, "to", local.endpc);
    });
    set_list(L, "upvalues", prototype.upvalues, prototype.sizeupvalues, [&](const Upvaldesc& upvalue) {
        set_text(L, "name", text_of(upvalue.name));
        set_integer(L, "index", upvalue.idx);
        lua_pushboolean(L, upvalue.instack);
        lua_setfield(L, -2, "in_stack");
        mix(shape, text_of(upvalue.name));
    });
    set_list(L, "children", prototype.p, prototype.sizep,
             [&](const Proto* child) { boost::hash_combine(shape, describe(L, *child)); });
    set_integer(L, "shape", shape);
    return shape;
}

}  // namespace

void push_prototypes(lua_State* L, int index) {
    const Proto& root = *getproto(value_at(L, index));
    lua_newtable(L);
    describe(L, root);
}

}  // namespace skyloom::lua
