#pragma once

#include <new>

#include "framework/lua/binding/binding.h"

namespace skyloom::lua {

/// A `T` that Lua owns, and destroys when it collects it. As a parameter of a bound function it checks the argument.
template <typename T>
class Userdata {
    static_assert(alignof(T) <= alignof(lua_Number), "Lua aligns a userdata no further");

public:
    /// Pushes one that holds `make()`. It can raise, but only before `make` is called.
    template <typename Make>
    static T& push(lua_State* L, Make make) {
        auto* box = new (lua_newuserdatauv(L, sizeof(Box), 0)) Box{};
        if (lua_rawgetp(L, LUA_REGISTRYINDEX, &tag) == LUA_TNIL) {
            lua_pop(L, 1);
            lua_createtable(L, 0, 1);
            lua_pushcfunction(L, collect);
            lua_setfield(L, -2, "__gc");
            lua_pushvalue(L, -1);
            lua_rawsetp(L, LUA_REGISTRYINDEX, &tag);
        }
        lua_setmetatable(L, -2);
        T* object = new (box->room) T(make());
        box->kind = &tag;
        return *object;
    }

    /// Null unless the value at `index` is one.
    static T* find(lua_State* L, int index) {
        if (lua_type(L, index) != LUA_TUSERDATA || lua_rawlen(L, index) != sizeof(Box)) return nullptr;
        auto* box = static_cast<Box*>(lua_touserdata(L, index));
        return box->kind == &tag ? std::launder(reinterpret_cast<T*>(box->room)) : nullptr;
    }

    explicit Userdata(T& object) : object_(&object) {}
    T* operator->() const { return object_; }
    T& operator*() const { return *object_; }

private:
    struct Box {
        /// Set while the object is alive.
        const void* kind;
        alignas(T) unsigned char room[sizeof(T)];  // NOLINT(*-avoid-c-arrays): raw storage
    };

    static int collect(lua_State* L) {
        if (T* object = find(L, 1)) {
            static_cast<Box*>(lua_touserdata(L, 1))->kind = nullptr;
            object->~T();
        }
        return 0;
    }

    static constexpr char tag = 0;

    T* object_;
};

template <typename T>
struct Parameter<Userdata<T>> {
    static Userdata<T> read(lua_State* L, int& index) {
        T* object = Userdata<T>::find(L, index);
        luaL_argcheck(L, object != nullptr, index, "not the object that this function works on");
        ++index;
        return Userdata<T>(*object);
    }
};

}  // namespace skyloom::lua
