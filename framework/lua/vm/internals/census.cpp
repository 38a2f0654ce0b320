#include "framework/lua/vm/internals/census.h"

#include <boost/unordered/unordered_flat_set.hpp>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "framework/lua/vm/internals/guarded_write.h"
#include "framework/lua/vm/internals/instructions.h"
#include "framework/lua/vm/internals/replacer.h"

namespace skyloom::lua {

namespace {

bool is_object(const TValue& value) { return iscollectable(&value) && !ttisstring(&value); }

/// Pops a value and, under it, a key. It adds the value to the list that `table` has under that key.
void add_to_list(lua_State* L, int table) {
    lua_pushvalue(L, -2);
    if (lua_rawget(L, table) == LUA_TNIL) {
        lua_pop(L, 1);
        lua_createtable(L, 1, 0);
        lua_pushvalue(L, -3);
        lua_pushvalue(L, -2);
        lua_rawset(L, table);
    }
    lua_insert(L, -2);
    lua_rawseti(L, -2, static_cast<lua_Integer>(lua_rawlen(L, -2)) + 1);
    lua_pop(L, 2);
}

/// Calls `visit` with each value that the object holds, and whether that is a table's field.
template <typename Visit>
void each_reference(lua_State* L, GCObject* object, Visit visit) {
    const auto visit_metatable = [&](Table* metatable) {
        if (metatable == nullptr) return;
        TValue value;
        sethvalue(L, &value, metatable);
        visit(value, false);
    };
    switch (object->tt) {
        case LUA_VTABLE:
            visit_metatable(gco2t(object)->metatable);
            each_entry(*gco2t(object), [&](const TValue& key, const TValue& value) {
                visit(key, false);
                visit(value, true);
            });
            break;
        case LUA_VLCL:
            for (const UpVal* each : std::span(gco2lcl(object)->upvals, gco2lcl(object)->nupvalues)) {
                if (each != nullptr) visit(*each->v.p, false);
            }
            break;
        case LUA_VCCL:
            for (const TValue& each : std::span(gco2ccl(object)->upvalue, gco2ccl(object)->nupvalues))
                visit(each, false);
            break;
        case LUA_VUSERDATA:
            visit_metatable(gco2u(object)->metatable);
            for (const UValue& each : std::span(gco2u(object)->uv, gco2u(object)->nuvalue)) visit(each.uv, false);
            break;
        case LUA_VTHREAD:
            each_slot(*gco2th(object), [&](StkId slot, CallInfo& /*frame*/) { visit(*s2v(slot), false); });
            break;
        default: break;
    }
}

/// Tells the closures of some files from others. Those of one file come in runs.
class SourceFilter {
public:
    explicit SourceFilter(const Table& sources) {
        each_entry(sources, [&](const TValue& key, const TValue& /*value*/) {
            if (ttisstring(&key)) wanted_.insert(text_of(tsvalue(&key)));
        });
    }

    bool accepts(const LClosure& closure) {
        const TString* source = closure.p != nullptr ? closure.p->source : nullptr;
        if (std::exchange(last_, source) != source) verdict_ = wanted_.contains(text_of(source));
        return verdict_;
    }

private:
    boost::unordered_flat_set<std::string_view, std::hash<std::string_view>> wanted_;
    const TString* last_ = nullptr;
    bool verdict_ = false;
};

}  // namespace

void push_mark(lua_State* L) {
    lua_createtable(L, 1, 0);
    lua_newtable(L);
    lua_createtable(L, 0, 1);
    lua_pushcfunction(L, [](lua_State* /*L*/) { return 0; });
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
    lua_rawseti(L, -2, 1);
}

void push_closures(lua_State* L, int sources, int mark) {
    const StoppedCollector stopped(L);
    SourceFilter filter(*hvalue(value_at(L, sources)));
    std::vector<LClosure*> found;
    std::vector<std::pair<LClosure*, bool>> waiting;
    each_object(L, {nullptr, Span::mark_at(L, mark)}, [&](GCObject* each) {
        if (each->tt == LUA_VLCL && filter.accepts(*gco2lcl(each))) found.push_back(gco2lcl(each));
        if (each->tt != LUA_VTHREAD || gco2th(each)->status > LUA_YIELD) return;
        for (const CallInfo* frame = gco2th(each)->ci; frame != nullptr; frame = frame->previous) {
            if (!isLua(frame) || !filter.accepts(*ci_func(frame))) continue;
            waiting.emplace_back(ci_func(frame), is_in_open_loop(*ci_func(frame)->p, frame->u.l.savedpc));
        }
    });
    run_allocating(L, [&] {
        lua_newtable(L);
        lua_newtable(L);
        for (LClosure* closure : found) {
            lua_pushinteger(L, identity_of(*closure->p));
            push_object(L, as_object(closure));
            add_to_list(L, 1);
        }
        for (const bool loops : {false, true}) {
            for (const auto& [closure, is_in_loop] : waiting) {
                if (is_in_loop != loops) continue;
                push_object(L, as_object(closure));
                loops ? static_cast<void>(lua_pushliteral(L, "loop")) : lua_pushboolean(L, 1);
                lua_rawset(L, 2);
            }
        }
    });
}

void push_holders(lua_State* L, int objects, int mark) {
    const StoppedCollector stopped(L);
    boost::unordered_flat_set<const void*> wanted;
    each_entry(*hvalue(value_at(L, objects)), [&](const TValue& key, const TValue& /*value*/) {
        if (is_object(key)) wanted.insert(gcvalue(&key));
    });
    std::vector<std::pair<GCObject*, GCObject*>> found;
    each_object(L, {nullptr, Span::mark_at(L, mark)}, [&](GCObject* holder) {
        if (holder == as_object(L) || (holder->tt == LUA_VTABLE && is_closed_to_reloads(*gco2t(holder)))) return;
        each_reference(L, holder, [&](const TValue& value, bool /*is_field*/) {
            if (is_object(value) && wanted.contains(gcvalue(&value))) found.emplace_back(gcvalue(&value), holder);
        });
    });
    run_allocating(L, [&] {
        lua_newtable(L);
        for (const auto& [object, holder] : found) {
            push_object(L, object);
            push_object(L, holder);
            add_to_list(L, 1);
        }
    });
}

void swap_references(lua_State* L, int swaps, int since, int until) {
    const StoppedCollector stopped(L);
    const Table* table = hvalue(value_at(L, swaps));
    boost::unordered_flat_map<const void*, TValue> replacements;
    each_entry(*table, [&](const TValue& key, const TValue& value) {
        const bool is_nil = ttistable(&value) && hvalue(&value) == table;
        if (is_object(key)) replacements.emplace(gcvalue(&key), is_nil ? G(L)->nilvalue : value);
    });
    if (replacements.empty()) return;
    replace_references(L, {Span::mark_at(L, since), Span::mark_at(L, until)}, false, [&](TValue& value) {
        const auto found = replacements.find(gcvalue(&value));
        if (found == replacements.end()) return false;
        // A table's node has other fields where a value has padding.
        setobj(L, &value, &found->second);
        return true;
    });
}

Made::Made(lua_State* L, int mark) {
    const Span span{Span::mark_at(L, mark), nullptr};
    each_object(L, span, [&](GCObject* each) {
        if (novariant(each->tt) != LUA_TSTRING) entries_[each].is_private = each->tt == LUA_VTABLE;
    });
    std::vector<const void*> open;
    each_object(L, span, [&](GCObject* holder) {
        bool holds_others = holder->tt != LUA_VTABLE;
        each_reference(L, holder, [&](const TValue& value, bool is_field) {
            if (!is_object(value) || (is_field && isshared(gcvalue(&value)))) return;
            const auto found = entries_.find(gcvalue(&value));
            if (found == entries_.end() || !is_field || !ttistable(&value)) holds_others = true;
            if (found == entries_.end()) return;
            const void* first = std::exchange(found->second.holder, holder);
            if (first != nullptr) open.push_back(first);
            if (first != nullptr || !is_field) open.push_back(gcvalue(&value));
        });
        if (holds_others) open.push_back(holder);
    });
    for (const void* object : open) make_public(object);
}

const Made::Entry* Made::find(lua_State* L, int index) const {
    const TValue* value = value_at(L, index);
    const auto found = is_object(*value) ? entries_.find(gcvalue(value)) : entries_.end();
    return found != entries_.end() ? &found->second : nullptr;
}

void Made::make_public(const void* object) {
    for (auto found = entries_.find(object); found != entries_.end() && found->second.is_private;) {
        found->second.is_private = false;
        found = entries_.find(found->second.holder);
    }
}

}  // namespace skyloom::lua
