#include <boost/unordered/unordered_flat_set.hpp>
#include <span>
#include <string_view>
#include <vector>

// This comment keeps Lua's headers last.
#include "framework/lua/vm/internals/guarded_write.h"
#include "framework/lua/vm/internals/replacer.h"

namespace skyloom::lua {

namespace {

class Replacer {
public:
    Replacer(lua_State* L, const Replacement& replacement) : L_(L), replacement_(replacement) {}

    bool run(Span span, bool enters_watched) {
        enters_watched_ = enters_watched;
        each_object(L_, span, [&](GCObject* each) { visit(each); });
        for (Table*& metatable : G(L_)->mt) replace(metatable);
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

    bool replace(TValue& value) const { return iscollectable(&value) && !ttisstring(&value) && replacement_(value); }

    void replace(Table*& metatable, GCObject* holder = nullptr) const {
        if (metatable == nullptr) return;
        TValue value;
        sethvalue(L_, &value, metatable);
        if (!replace(value)) return;
        metatable = ttistable(&value) ? hvalue(&value) : nullptr;
        if (holder != nullptr) luaC_barrier(L_, holder, &value);
    }

    void replace(TValue& slot, GCObject* holder) const {
        if (replace(slot)) luaC_barrier(L_, holder, &slot);
    }

    void visit(GCObject* object) {
        switch (object->tt) {
            case LUA_VTABLE: visit_table(*gco2t(object)); break;
            case LUA_VTHREAD: visit_stack(*gco2th(object)); break;
            case LUA_VUPVAL:
                if (!upisopen(gco2upv(object))) replace(*gco2upv(object)->v.p, object);
                break;
            case LUA_VCCL:
                for (TValue& each : std::span(gco2ccl(object)->upvalue, gco2ccl(object)->nupvalues))
                    replace(each, object);
                break;
            case LUA_VUSERDATA:
                replace(gco2u(object)->metatable, object);
                for (UValue& each : std::span(gco2u(object)->uv, gco2u(object)->nuvalue)) replace(each.uv, object);
                break;
            default: break;
        }
    }

    void visit_table(Table& table) {
        replace(table.metatable, as_object(&table));
        if (has_mark(table, LogMark::list) || (is_closed_to_reloads(table) && !enters_watched_)) return;
        each_entry(table, [&](const TValue& key, TValue& slot) { visit_entry(table, key, slot); });
    }

    // If the new key has an entry already, that one is kept.
    void visit_entry(Table& table, const TValue& key, TValue& slot) {
        TValue value = slot;
        const bool has_new_value = replace(value);
        if (TValue new_key = key; replace(new_key)) {
            if (!ttisnil(&new_key) && isempty(luaH_get(&table, &new_key))) writes_.push_back({&table, new_key, value});
            writes_.push_back({&table, key, G(L_)->nilvalue});
            rekeyed_.insert(&table);
        } else if (has_new_value && isguarded(&table)) {
            writes_.push_back({&table, key, value});
        } else if (has_new_value) {
            setobj2t(L_, &slot, &value);
            luaC_barrierback(L_, as_object(&table), &value);
        }
    }

    void visit_stack(lua_State& thread) {
        each_slot(thread, [&](StkId slot, CallInfo& frame) {
            TValue value = *s2v(slot);
            if (replace(value)) {
                const bool is_left = is_loop_state(thread, frame, slot);
                if (is_left) is_complete_ = false;
                if (!is_left) setobj2s(L_, slot, &value);
            } else if (ttislcf(&value) && fvalue(&value) == luaB_next && is_loop_state(thread, frame, slot) &&
                       ttistable(s2v(slot + 1))) {
                loops_.push_back({&thread, slot - thread.stack.p});
            }
        });
    }

    static bool is_loop_state(lua_State& thread, CallInfo& frame, StkId slot) {
        const char* name = luaG_findlocal(&thread, &frame, static_cast<int>(slot - frame.func.p), nullptr);
        return name != nullptr && std::string_view(name) == "(for state)";
    }

    lua_State* L_;
    const Replacement& replacement_;
    std::vector<Write> writes_;
    std::vector<Loop> loops_;
    boost::unordered_flat_set<const Table*> rekeyed_;
    bool enters_watched_ = true;
    bool is_complete_ = true;
};

}  // namespace

bool replace_references(lua_State* L, Span span, bool enters_watched, const Replacement& replacement) {
    return Replacer(L, replacement).run(span, enters_watched);
}

}  // namespace skyloom::lua
