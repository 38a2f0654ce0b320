#include "framework/lua/vm/internals/update.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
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
    /// By the address of an old version.
    using Versions = boost::unordered_flat_map<const void*, Successors>;

    Replacer(lua_State* L, Versions& versions) : L_(L), versions_(versions) {}

    /// False if a loop is left on an old version, from which it may take more tables.
    bool run() {
        global_State* state = G(L_);
        for (GCObject* list : {state->allgc, state->finobj, state->tobefnz}) {
            for (GCObject* each = list; each != nullptr; each = each->next) {
                if (!isdead(state, each)) visit(each);
            }
        }
        for (Table*& metatable : state->mt) replace(metatable);
        if (writes_.empty()) return is_complete_;
        for (; !loops_.empty(); loops_.pop_back()) call<&Replacer::list_remaining_keys>();
        if (!call<&Replacer::write_all>()) throw std::bad_alloc();
        return is_complete_;
    }

private:
    /// One that may allocate: to a new key, or to a watched table.
    struct Write {
        Table* table;
        TValue key;
        TValue value;
    };

    /// A `for` over `next`. Its iterator is in this slot, and its table and key in the two after.
    struct Loop {
        lua_State* thread;
        std::ptrdiff_t slot;
    };

    /// Its upvalues are a list of keys, how many have been visited, and how many there are.
    static int next_listed(lua_State* L) {
        for (lua_Integer at = lua_tointeger(L, lua_upvalueindex(2)); at++ < lua_tointeger(L, lua_upvalueindex(3));) {
            lua_settop(L, 1);
            lua_pushinteger(L, at);
            lua_replace(L, lua_upvalueindex(2));
            lua_rawgeti(L, lua_upvalueindex(1), at);
            lua_pushvalue(L, -1);
            if (lua_rawget(L, 1) != LUA_TNIL) return 2;
        }
        return 0;
    }

    /// False if the step raises. It throws if memory runs out.
    template <void (Replacer::*Step)()>
    bool call() {
        if (lua_checkstack(L_, 3) == 0) throw std::bad_alloc();
        const lua_CFunction run_step = [](lua_State* L) {
            (static_cast<Replacer*>(lua_touserdata(L, 1))->*Step)();
            return 0;
        };
        lua_pushcfunction(L_, run_step);
        lua_pushlightuserdata(L_, this);
        const int status = lua_pcall(L_, 1, 0, 0);
        if (status != LUA_OK) lua_pop(L_, 1);
        if (status == LUA_ERRMEM) throw std::bad_alloc();
        return status == LUA_OK;
    }

    /// New keys change a table's order, so the last loop gets a list of the keys that it has yet to visit. It raises,
    /// and leaves the loop as it is, if the table has lost the loop's key: such a loop cannot take another step anyway.
    void list_remaining_keys() {
        const Loop& loop = loops_.back();
        const auto slot = [&](int offset) { return s2v(loop.thread->stack.p + loop.slot + offset); };
        if (!rekeyed_.contains(hvalue(slot(1)))) return;
        enum { table = 2, keys, key };
        push_table(L_, hvalue(slot(1)));
        lua_newtable(L_);
        setobj2s(L_, L_->top.p++, slot(2));
        lua_Integer count = 0;
        while (lua_next(L_, table) != 0) {
            lua_copy(L_, key, -1);
            replace(*value_at(L_, -1));
            lua_rawseti(L_, keys, ++count);
        }
        lua_pushinteger(L_, 0);
        lua_pushinteger(L_, count);
        lua_pushcclosure(L_, next_listed, 3);
        setobj(L_, slot(0), value_at(L_, -1));
        lua_pop(L_, 2);
    }

    void write_all() {
        for (const Write& write : writes_) {
            push_table(L_, write.table);
            for (const TValue* each : {&write.key, &write.value}) setobj2s(L_, L_->top.p++, each);
            lua_rawset(L_, -3);
            lua_pop(L_, 1);
        }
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
        each_entry(table, [&](const TValue& key, TValue& slot) {
            if (ttistable(&key) || ttistable(&slot)) visit_entry(table, key, slot);
        });
    }

    // If the new key has an entry already, that one is kept.
    void visit_entry(Table& table, const TValue& key, TValue& slot) {
        TValue value = slot;
        const bool has_new_value = replace(value);
        if (TValue new_key = key; replace(new_key)) {
            if (isempty(luaH_get(&table, &new_key))) writes_.push_back({&table, new_key, value});
            writes_.push_back({&table, key, G(L_)->nilvalue});
            rekeyed_.insert(&table);
        } else if (has_new_value && isguarded(&table)) {
            writes_.push_back({&table, key, value});
        } else if (has_new_value) {
            slot.value_ = value.value_;
        }
    }

    void visit_stack(lua_State& thread) {
        if (thread.stack.p == nullptr) return;
        CallInfo* frame = thread.ci;
        for (StkId slot = thread.top.p - 1; slot > thread.stack.p; --slot) {
            while (frame->func.p >= slot) frame = frame->previous;
            TValue value = *s2v(slot);
            if (replace(value)) {
                const bool is_left = is_loop_state(thread, *frame, slot);
                if (is_left) is_complete_ = false;
                if (!is_left) s2v(slot)->value_ = value.value_;
            } else if (ttislcf(&value) && fvalue(&value) == luaB_next && is_loop_state(thread, *frame, slot) &&
                       ttistable(s2v(slot + 1))) {
                loops_.push_back({&thread, slot - thread.stack.p});
            }
        }
    }

    static bool is_loop_state(lua_State& thread, CallInfo& frame, StkId slot) {
        const char* name = luaG_findlocal(&thread, &frame, static_cast<int>(slot - frame.func.p), nullptr);
        return name != nullptr && std::string_view(name) == "(for state)";
    }

    lua_State* L_;
    Versions& versions_;
    std::vector<Write> writes_;
    std::vector<Loop> loops_;
    boost::unordered_flat_set<const Table*> rekeyed_;
    bool is_complete_ = true;
};

}  // namespace

std::size_t replace_versions(lua_State* L, std::span<const RegionPtr> latest) {
    const StoppedCollector stopped(L);
    Replacer::Versions versions;
    std::vector<std::pair<const Region*, const Region*>> pairs;
    std::size_t bytes = 0;
    for (const RegionPtr& region : latest) {
        for (const Region* older : Holds::of(L).other_versions(*region)) {
            Holds::of(L).add(region);
            versions.emplace(older, gco2t(region->root()));
            pairs.emplace_back(older, region.get());
            bytes += older->bytes();
        }
    }
    if (pairs.empty() || !Replacer(L, versions).run()) return bytes;
    for (const auto& [older, newer] : pairs) Holds::of(L).note_replaced(*older, *newer);
    return bytes;
}

}  // namespace skyloom::lua
