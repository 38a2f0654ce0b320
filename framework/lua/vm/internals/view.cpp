#include "framework/lua/vm/internals/view.h"

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "framework/lua/vm/internals/place.h"

namespace skyloom::lua {

namespace {

/// A view's own entries, under keys that no program has. Its children are a weak table of views by key, and its parent
/// keeps the way from the root to it in being. The root has the metatable for those weak tables in place of a parent.
enum Own : std::uint8_t { parent, children };
constexpr std::array<char, 2> own_keys{};

TValue key_of(Own entry) {
    TValue key;
    setpvalue(&key, const_cast<char*>(&own_keys.at(entry)));
    return key;
}

Table* get_table(Table& table, const TValue& key) {
    const TValue* value = luaH_get(&table, &key);
    return ttistable(value) ? hvalue(value) : nullptr;
}

void set_table(lua_State* L, Table& table, const TValue& key, Table* inner) {
    TValue value;
    sethvalue(L, &value, inner);
    luaH_set(L, &table, &key, &value);
    luaC_barrierback(L, as_object(&table), &value);
}

/// The stack has a few slots to spare beyond any frame, which anchor what is being made.
Table& push_new_table(lua_State* L) {
    Table* table = luaH_new(L);
    sethvalue2s(L, L->top.p++, table);
    return *table;
}

Table& push_new_view(lua_State* L, Table* frozen, Table* its_parent) {
    Table& view = push_new_table(L);
    luaH_resize(L, &view, 0, own_keys.size());
    set_table(L, view, key_of(parent), its_parent);
    view.flags |= BITGUARD;
    view.owner = as_object(frozen);
    luaC_objbarrier(L, &view, frozen);
    return view;
}

Table& children_of(lua_State* L, Table& view) {
    if (Table* known = get_table(view, key_of(children))) return *known;
    Table& above = *get_table(view, key_of(parent));
    Table& made = push_new_table(L);
    made.metatable = isguarded(&above) ? get_table(above, key_of(children))->metatable : &above;
    set_table(L, view, key_of(children), &made);
    --L->top.p;
    return made;
}

/// A string that the state keeps would keep a part of its version, so a short one is copied.
void own_string(lua_State* L, TValue& value) {
    if (!ttisshrstring(&value) || !isshared(gcvalue(&value))) return;
    setsvalue(L, &value, luaS_newlstr(L, getshrstr(tsvalue(&value)), tsvalue(&value)->shrlen));
}

Table* child_of(lua_State* L, Table& view, const TValue& key, Table* frozen) {
    Table& known = children_of(L, view);
    if (Table* child = get_table(known, key)) return child;
    Table& child = push_new_view(L, frozen, &view);
    set_table(L, known, key, &child);
    --L->top.p;
    return &child;
}

/// A table in a cycle has paths without end, so it gets the view at its shortest. Null if that cannot be reached from
/// `view`, as when an update has left it behind.
Table* at_shortest_path(lua_State* L, Table& view, Table* frozen, int steps_left) {
    const Place* place = Place::of(*frozen);
    Table* above = &view;
    if (place == nullptr || place->parent != shown(above)) {
        for (; isguarded(above); above = get_table(*above, key_of(parent))) {
            if (shown(above) == frozen) return above;
        }
        if (place == nullptr || steps_left == 0) return nullptr;
        above = at_shortest_path(L, view, const_cast<Table*>(place->parent), steps_left - 1);
        if (above == nullptr) return nullptr;
    }
    sethvalue2s(L, L->top.p++, above);
    Table* child = child_of(L, *above, place->key(), frozen);
    --L->top.p;
    return child;
}

Table* view_of(lua_State* L, Table& view, const TValue& key, Table* frozen) {
    constexpr int most_steps = 200;
    Table* shortest = Place::is_in_cycle(*frozen) ? at_shortest_path(L, view, frozen, most_steps) : nullptr;
    return shortest != nullptr ? shortest : child_of(L, view, key, frozen);
}

/// The keys are those of the version that the loop began with, which is the upvalue. The values are the latest.
int next_in_view(lua_State* L) {
    for (lua_settop(L, 2); lua_next(L, lua_upvalueindex(1)) != 0; lua_pop(L, 1)) {
        own_string(L, *value_at(L, 2));
        lua_copy(L, 2, 3);
        if (lua_gettable(L, 1) != LUA_TNIL) return 2;
    }
    return 0;
}

}  // namespace

void push_view(lua_State* L, int index) {
    Table* frozen = hvalue(value_at(L, index));
    lua_createtable(L, 0, 1);
    lua_pushliteral(L, "v");
    lua_setfield(L, -2, "__mode");
    push_new_view(L, frozen, hvalue(value_at(L, -1)));
    lua_replace(L, -2);
}

void turn_view(lua_State* L, int index, int target) {
    std::vector<std::pair<Table*, Table*>> turns{{hvalue(value_at(L, index)), hvalue(value_at(L, target))}};
    for (std::size_t at = 0; at < turns.size(); ++at) {
        Table& frozen = *turns[at].second;
        const auto follow = [&](const TValue& key, const TValue& child) {
            if (Table* newer = ttistable(&child) ? get_table(frozen, key) : nullptr)
                turns.emplace_back(hvalue(&child), newer);
        };
        if (const Table* known = get_table(*turns[at].first, key_of(children))) each_entry(*known, follow);
    }
    for (const auto& [view, frozen] : turns) {
        view->owner = as_object(frozen);
        luaC_objbarrier(L, view, frozen);
    }
}

}  // namespace skyloom::lua

void luai_readview(lua_State* L, Table* view, const TValue* key, StkId result) {
    TValue value = *luaH_get(shown(view), key);
    if (isempty(&value)) setnilvalue(&value);
    if (ttistable(&value)) sethvalue(L, &value, skyloom::lua::view_of(L, *view, *key, hvalue(&value)));
    skyloom::lua::own_string(L, value);
    // A loop that only reads would never run the collector, which may move the stack.
    if (G(L)->GCdebt > 0) {
        const std::ptrdiff_t offset = savestack(L, result);
        setobj2s(L, L->top.p++, &value);
        luaC_step(L);
        --L->top.p;
        result = restorestack(L, offset);
    }
    setobj2s(L, result, &value);
}

void luai_pushviewloop(lua_State* L) {
    skyloom::lua::push_table(L, shown(hvalue(skyloom::lua::value_at(L, 1))));
    lua_pushcclosure(L, skyloom::lua::next_in_view, 1);
}
