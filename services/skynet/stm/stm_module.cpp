// The module `skynet.stm`: writers and readers, which Lua calls as functions.
#include <array>
#include <bit>

#include "framework/core/text/error.h"
#include "framework/lua/binding/payload.h"
#include "framework/lua/binding/userdata.h"
#include "services/skynet/stm/objects.h"

namespace skyloom::stm {

namespace {

/// Its service's turns only.
class Writer {
public:
    Writer(Objects& objects, Value first)
        : objects_(objects), object_(std::make_shared<Object>(std::move(first))), id_(objects.add(object_)) {}
    Writer(const Writer&) = delete;
    Writer& operator=(const Writer&) = delete;

    ~Writer() {
        objects_.remove(id_);
        object_->set(nullptr);
    }

    Object& object() const { return *object_; }
    Objects::Id id() const { return id_; }

private:
    Objects& objects_;
    std::shared_ptr<Object> object_;
    Objects::Id id_;
};

/// Its service's turns only.
struct Reader {
    bool take_newer() {
        Value newer = object ? object->newer_than(seen) : nullptr;
        if (!newer) return false;
        value = std::move(newer);
        return true;
    }

    /// Null if the writer had gone before this reader was made.
    std::shared_ptr<Object> object;
    std::uint64_t seen = 0;
    /// Lua may hold a pointer to these bytes.
    Value value;
};

/// Frees the payload at `index` if it is a block. It does not raise.
Value take_value(lua_State* L, int index) {
    if (lua_isnoneornil(L, index)) throw Error("an stm object needs a value: a string, or the results of skynet.pack");
    const std::string_view bytes = lua::view_payload(L, index);
    const OwnedBytes block = lua::take_payload(L, index);
    return std::make_shared<const std::string>(bytes);
}

void write_value(lua::Userdata<Writer> writer, lua_State* L) { writer->object().set(take_value(L, 2)); }

lua::Pushed read_value(lua::Userdata<Reader> reader, lua_State* L) {
    enum { self = 1, decode, extra };
    luaL_checktype(L, decode, LUA_TFUNCTION);
    if (!reader->take_newer()) return {lua::push(L, false)};
    lua_settop(L, extra);
    lua::push(L, true);
    lua_pushvalue(L, decode);
    const int count = lua::push_borrowed_payload(L, *reader->value);
    lua_pushvalue(L, extra);
    lua_call(L, count + 1, LUA_MULTRET);
    return {lua_gettop(L) - extra};
}

/// For the userdata on top of the stack.
lua::Pushed make_callable(lua_State* L, lua_CFunction call) {
    lua_getmetatable(L, -1);
    lua_pushcfunction(L, call);
    lua_setfield(L, -2, "__call");
    lua_pop(L, 1);
    return {1};
}

lua::Pushed new_writer(lua::Context<Objects> objects, lua_State* L) {
    lua_settop(L, 2);
    lua::Userdata<Writer>::push(L, [&] { return Writer(*objects, take_value(L, 1)); });
    return make_callable(L, lua::bind<write_value>);
}

lua::Pushed copy_handle(lua::Userdata<Writer> writer, lua_State* L) {
    lua_pushlightuserdata(L, std::bit_cast<void*>(writer->id()));
    return {1};
}

lua::Pushed new_reader(lua::Context<Objects> objects, lua_State* L) {
    const auto id = lua_islightuserdata(L, 1) ? std::bit_cast<Objects::Id>(lua_touserdata(L, 1)) : 0;
    lua::Userdata<Reader>::push(L, [&] { return Reader{.object = objects->find(id)}; });
    return make_callable(L, lua::bind<read_value>);
}

}  // namespace

std::span<const luaL_Reg> lua_functions() {
    static constexpr auto functions = std::to_array<luaL_Reg>({
        {"new", lua::bind<new_writer>},
        {"copy", lua::bind<copy_handle>},
        {"newcopy", lua::bind<new_reader>},
    });
    return functions;
}

}  // namespace skyloom::stm
