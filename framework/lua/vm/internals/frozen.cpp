#include "framework/lua/vm/internals/frozen.h"

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <string_view>
#include <vector>

#include "framework/lua/vm/internals/holds.h"
#include "framework/lua/vm/internals/table_path.h"

namespace skyloom::lua {

namespace {

Table* counterpart(const Table& frozen, Table* root) {
    boost::container::small_vector<const Table*, 8> path;
    for (const Table* each = &frozen; parent_of(*each) != nullptr; each = parent_of(*each)) path.push_back(each);
    Table* found = root;
    for (auto step = path.rbegin(); step != path.rend() && found != nullptr; ++step) {
        if ((*step)->u.place == metatable_place) {
            found = found->metatable;
        } else {
            const TValue key = key_at(*parent_of(**step), (*step)->u.place);
            const TValue* value = luaH_get(found, &key);
            found = ttistable(value) ? hvalue(value) : nullptr;
        }
    }
    return found;
}

/// Goes through the collector's lists of all objects. The new versions are marked already, so it needs no barriers.
class Replacer {
public:
    /// The new root, by the `next` of an old version's objects.
    using Roots = boost::unordered_flat_map<const void*, Table*>;

    Replacer(lua_State* L, const Roots& roots) : L_(L), roots_(roots) {}

    void run() {
        global_State* state = G(L_);
        for (GCObject* list : {state->allgc, state->finobj, state->tobefnz}) {
            for (GCObject* each = list; each != nullptr; each = each->next) {
                if (!isdead(state, each)) visit(each);
            }
        }
        for (Table*& metatable : state->mt) replace(metatable);
        if (writes_.empty()) return;
        if (lua_checkstack(L_, 3) == 0) throw std::bad_alloc();
        lua_pushcfunction(L_, write_all);
        lua_pushlightuserdata(L_, this);
        if (lua_pcall(L_, 1, 0, 0) != LUA_OK) throw std::bad_alloc();
    }

private:
    /// One that may allocate: to a new key, or to a watched table.
    struct Write {
        Table* table;
        TValue key;
        TValue value;
    };

    static int write_all(lua_State* L) {
        for (const Write& write : static_cast<Replacer*>(lua_touserdata(L, 1))->writes_) {
            push_table(L, write.table);
            for (const TValue* each : {&write.key, &write.value}) setobj2s(L, L->top.p++, each);
            lua_rawset(L, -3);
            lua_pop(L, 1);
        }
        return 0;
    }

    Table* replacement(const Table* table) const {
        if (table == nullptr || !isshared(table)) return nullptr;
        const auto root = roots_.find(table->next);
        return root != roots_.end() ? counterpart(*table, root->second) : nullptr;
    }

    void replace(Table*& table) const {
        if (Table* newer = replacement(table)) table = newer;
    }

    bool replace(TValue& value) const {
        Table* newer = ttistable(&value) ? replacement(hvalue(&value)) : nullptr;
        if (newer != nullptr) value.value_.gc = as_object(newer);
        return newer != nullptr;
    }

    void visit(GCObject* object) {
        switch (object->tt) {
            case LUA_VTABLE: visit_table(*gco2t(object)); break;
            case LUA_VTHREAD: visit_stack(*gco2th(object)); break;
            case LUA_VUPVAL:
                if (!upisopen(gco2upv(object))) replace(*gco2upv(object)->v.p);
                break;
            case LUA_VCCL:
                for (TValue& each : std::span(gco2ccl(object)->upvalue, gco2ccl(object)->nupvalues)) replace(each);
                break;
            case LUA_VUSERDATA:
                replace(gco2u(object)->metatable);
                for (UValue& each : std::span(gco2u(object)->uv, gco2u(object)->nuvalue)) replace(each.uv);
                break;
            default: break;
        }
    }

    void visit_table(Table& table) {
        replace(table.metatable);
        const unsigned length = luaH_realasize(&table);
        for (unsigned index = 0; index < length; ++index) {
            if (!ttistable(&table.array[index])) continue;
            TValue key;
            setivalue(&key, lua_Integer{index} + 1);
            visit_entry(table, key, table.array[index]);
        }
        for (Node& node : std::span(table.node, allocsizenode(&table))) {
            if (isempty(gval(&node)) || (!ttistable(gval(&node)) && keytt(&node) != ctb(LUA_VTABLE))) continue;
            TValue key;
            getnodekey(L_, &key, &node);
            visit_entry(table, key, *gval(&node));
        }
    }

    // If the new key has an entry already, that one is kept.
    void visit_entry(Table& table, const TValue& key, TValue& slot) {
        TValue value = slot;
        const bool has_new_value = replace(value);
        if (TValue new_key = key; replace(new_key)) {
            if (isempty(luaH_get(&table, &new_key))) writes_.push_back({&table, new_key, value});
            writes_.push_back({&table, key, G(L_)->nilvalue});
        } else if (has_new_value && isguarded(&table)) {
            writes_.push_back({&table, key, value});
        } else if (has_new_value) {
            slot.value_ = value.value_;
        }
    }

    void visit_stack(lua_State& thread) const {
        if (thread.stack.p == nullptr) return;
        CallInfo* frame = thread.ci;
        for (StkId slot = thread.top.p - 1; slot > thread.stack.p; --slot) {
            while (frame->func.p >= slot) frame = frame->previous;
            TValue value = *s2v(slot);
            if (replace(value) && !is_loop_state(thread, *frame, slot)) s2v(slot)->value_ = value.value_;
        }
    }

    static bool is_loop_state(lua_State& thread, CallInfo& frame, StkId slot) {
        const char* name = luaG_findlocal(&thread, &frame, static_cast<int>(slot - frame.func.p), nullptr);
        return name != nullptr && std::string_view(name) == "(for state)";
    }

    lua_State* L_;
    const Roots& roots_;
    std::vector<Write> writes_;
};

}  // namespace

bool push_frozen(lua_State* L, const RegionPtr& tables) {
    const bool is_new = Holds::of(L).add(tables);
    push_table(L, gco2t(tables->root()));
    return is_new;
}

bool is_frozen(lua_State* L, int index) {
    const TValue* value = value_at(L, index);
    return ttistable(value) && isshared(shown(hvalue(value)));
}

void show(lua_State* L, int index) {
    Table* view = hvalue(value_at(L, index));
    view->flags |= BITGUARD;
    view->u.owner = gcvalue(value_at(L, -1));
    luaC_objbarrier(L, view, view->u.owner);
    lua_pop(L, 1);
}

void push_shown(lua_State* L, int index) { push_table(L, shown(hvalue(value_at(L, index)))); }

void push_counterpart(lua_State* L, int index, int root) {
    Table* found = counterpart(*hvalue(value_at(L, index)), hvalue(value_at(L, root)));
    found != nullptr ? push_table(L, found) : lua_pushnil(L);
}

std::size_t replace_versions(lua_State* L, std::span<const RegionPtr> latest) {
    const StoppedCollector stopped(L);
    Replacer::Roots roots;
    std::size_t bytes = 0;
    for (const RegionPtr& region : latest) {
        for (const Region* older : Holds::of(L).other_versions(*region)) {
            Holds::of(L).add(region);
            roots.emplace(older->text().get(), gco2t(region->root()));
            bytes += older->bytes();
        }
    }
    if (!roots.empty()) Replacer(L, roots).run();
    return bytes;
}

}  // namespace skyloom::lua
