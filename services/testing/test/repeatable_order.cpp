#include "services/testing/test/repeatable_order.h"

#include <algorithm>
#include <bit>
#include <tuple>

#include "framework/lua/binding/binding.h"
#include "framework/lua/vm/internals/frozen.h"

namespace skyloom {

namespace {

using Self = lua::Context<RepeatableOrder>;

/// A type, a rank, and a frozen table's version. Integers come first, so a sequence stays in order.
using SortKey = std::tuple<int, std::uint64_t, std::uint32_t>;

SortKey sort_key(const RepeatableOrder& order, lua_State* L, int index) {
    if (const auto frozen = lua::frozen_identity(L, index)) return {LUA_TTABLE, frozen->digest, frozen->version};
    return {lua_isinteger(L, index) != 0 ? 0 : lua_type(L, index), order.rank(L, index), 0};
}

void track_objects(Self order, lua_State* L) { order->track_objects(L); }

/// Its arguments are a table and, optionally, the key after which the list starts.
lua::Pushed keys_after(Self order, lua_State* L) {
    enum { table = 1, after, unsorted };
    struct Key {
        SortKey position;
        int number;
    };
    luaL_checktype(L, table, LUA_TTABLE);
    lua_settop(L, after);
    lua_newtable(L);
    int count = 0;
    for (lua_pushnil(L); lua_next(L, table) != 0;) {
        lua_copy(L, -2, -1);
        lua_rawseti(L, unsorted, ++count);
    }
    const std::span keys(static_cast<Key*>(lua_newuserdatauv(L, sizeof(Key) * count, 0)), count);
    for (int number = 1; number <= count; ++number) {
        lua_rawgeti(L, unsorted, number);
        keys[number - 1] = {sort_key(*order, L, -1), number};
        lua_pop(L, 1);
    }
    std::ranges::sort(keys, {}, &Key::position);
    auto key = keys.begin();
    if (!lua_isnil(L, after)) {
        SortKey last = sort_key(*order, L, after);
        // An update may have put a later version of that key in its place.
        lua_pushvalue(L, after);
        if (lua_rawget(L, table) == LUA_TNIL) std::get<std::uint32_t>(last) = UINT32_MAX;
        key = std::ranges::upper_bound(keys, last, {}, &Key::position);
    }
    lua_createtable(L, count, 0);
    for (int number = 1; key != keys.end(); ++key, ++number) {
        lua_rawgeti(L, unsorted, key->number);
        lua_rawseti(L, -2, number);
    }
    return {1};
}

lua::Pushed first_key(Self order, lua_State* L) {
    enum { table = 1, first };
    luaL_checktype(L, table, LUA_TTABLE);
    lua_settop(L, table);
    lua_pushnil(L);
    std::optional<SortKey> least;
    for (lua_pushnil(L); lua_next(L, table) != 0; lua_pop(L, 1)) {
        if (const SortKey position = sort_key(*order, L, -2); !least || position < *least) {
            least = position;
            lua_copy(L, -2, first);
        }
    }
    return {1};
}

constexpr std::array functions{
    luaL_Reg{"track_objects", lua::bind<track_objects>},
    luaL_Reg{"keys_after", lua::bind<keys_after>},
    luaL_Reg{"first_key", lua::bind<first_key>},
};

}  // namespace

RepeatableOrder::RepeatableOrder(lua::Runtime& runtime, std::uint32_t seed) : seed_(seed) {
    runtime.add_module("skyloom.internal.testing.test.repeatable_order", functions, this);
}

void RepeatableOrder::track_objects(lua_State* L) {
    Allocator& allocator = allocators_.emplace_back(Allocator{*this, nullptr, nullptr});
    allocator.original = lua_getallocf(L, &allocator.context);
    lua_setallocf(L, allocate, &allocator);
}

void* RepeatableOrder::allocate(void* allocator, void* block, std::size_t old_size, std::size_t size) noexcept {
    const auto& [order, original, context] = *static_cast<Allocator*>(allocator);
    if (size == 0) order.serials_.erase(reinterpret_cast<std::uintptr_t>(block));
    void* result = original(context, block, old_size, size);
    // With no block, Lua passes the new object's type in position of the old size.
    if (block == nullptr && result != nullptr && old_size >= LUA_TTABLE && old_size <= LUA_TTHREAD) {
        order.serials_[reinterpret_cast<std::uintptr_t>(result)] = ++order.objects_;
    }
    return result;
}

std::uint64_t RepeatableOrder::serial_of(const void* object) const {
    // The pointer that Lua gives for a coroutine or a userdata lies a little way into its block.
    constexpr std::uintptr_t longest_header = 128;
    const auto address = reinterpret_cast<std::uintptr_t>(object);
    for (std::uintptr_t back = 0; back <= longest_header; back += alignof(void*)) {
        const auto found = serials_.find(address - back);
        if (found != serials_.end()) return found->second;
    }
    return address;
}

std::uint64_t RepeatableOrder::rank(lua_State* L, int index) const {
    constexpr std::uint64_t sign = std::uint64_t{1} << 63U;
    switch (lua_type(L, index)) {
        case LUA_TBOOLEAN: return static_cast<std::uint64_t>(lua_toboolean(L, index));
        case LUA_TNUMBER:
            if (lua_isinteger(L, index) != 0) return static_cast<std::uint64_t>(lua_tointeger(L, index)) ^ sign;
            return std::bit_cast<std::uint64_t>(lua_tonumber(L, index));
        case LUA_TSTRING: {
            constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
            return (std::hash<std::string_view>()(lua::view(L, index)) ^ (seed_ * odd)) * odd;
        }
        default: return serial_of(lua_topointer(L, index));
    }
}

}  // namespace skyloom
