#include "framework/lua/vm/internals/frozen.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <string_view>
#include <vector>

#include "framework/lua/vm/internals/holds.h"
#include "framework/lua/vm/internals/place.h"

namespace skyloom::lua {

namespace {

/// Finds in one version the successors of tables from others.
class Successors {
public:
    explicit Successors(Table* root) : root_(root) {}

    /// Null if its paths are gone, or lead to different tables.
    Table* find(const Table& frozen) {
        for (wanted_.push_back(&frozen); !wanted_.empty();) {
            const Table* table = wanted_.back();
            const std::size_t before = wanted_.size();
            if (!known_.contains(table)) {
                for (const Place* place = Place::of(*table); place != nullptr; place = place->next) {
                    if (!known_.contains(place->parent)) wanted_.push_back(place->parent);
                }
                if (wanted_.size() > before) continue;
                known_.emplace(table, Place::of(*table) != nullptr ? follow_all(Place::of(*table)) : root_);
            }
            wanted_.pop_back();
        }
        return known_.at(&frozen);
    }

private:
    Table* follow(const Place& place) const {
        Table* parent = known_.at(place.parent);
        if (parent == nullptr) return nullptr;
        if (place.slot == Place::metatable) return parent->metatable;
        const TValue key = place.key();
        const TValue* value = luaH_get(parent, &key);
        return ttistable(value) ? hvalue(value) : nullptr;
    }

    Table* follow_all(const Place* place) const {
        Table* agreed = nullptr;
        for (; place != nullptr; place = place->next) {
            Table* found = follow(*place);
            if (found != nullptr && agreed != nullptr && found != agreed) return nullptr;
            if (found != nullptr) agreed = found;
        }
        return agreed;
    }

    Table* root_;
    boost::unordered_flat_map<const Table*, Table*> known_;
    std::vector<const Table*> wanted_;
};

/// Goes through the collector's lists of all objects. The new versions are marked already, so it needs no barriers.
class Replacer {
public:
    /// By the `next` of an old version's objects.
    using Versions = boost::unordered_flat_map<const void*, Successors>;

    Replacer(lua_State* L, Versions& versions) : L_(L), versions_(versions) {}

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
        const auto version = versions_.find(table->next);
        return version != versions_.end() ? version->second.find(*table) : nullptr;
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
    Versions& versions_;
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
    view->owner = gcvalue(value_at(L, -1));
    luaC_objbarrier(L, view, view->owner);
    lua_pop(L, 1);
}

void push_shown(lua_State* L, int index) { push_table(L, shown(hvalue(value_at(L, index)))); }

void replace_with_successors(lua_State* L, int list, int root) {
    Successors successors(hvalue(value_at(L, root)));
    const auto count = static_cast<lua_Integer>(lua_rawlen(L, list));
    for (lua_Integer index = 1; index <= count; ++index, lua_pop(L, 1)) {
        lua_rawgeti(L, list, index);
        if (Table* found = successors.find(*hvalue(value_at(L, -1)))) {
            push_table(L, found);
            lua_rawseti(L, list, index);
        }
    }
}

std::size_t replace_versions(lua_State* L, std::span<const RegionPtr> latest) {
    const StoppedCollector stopped(L);
    Replacer::Versions versions;
    std::size_t bytes = 0;
    for (const RegionPtr& region : latest) {
        for (const Region* older : Holds::of(L).other_versions(*region)) {
            Holds::of(L).add(region);
            versions.emplace(older->text().get(), gco2t(region->root()));
            bytes += older->bytes();
        }
    }
    if (!versions.empty()) Replacer(L, versions).run();
    return bytes;
}

}  // namespace skyloom::lua
