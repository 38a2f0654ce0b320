#include "framework/lua/vm/internals/region.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <span>
#include <vector>

#include "framework/core/text/error.h"
#include "framework/lua/vm/internals/name_pool.h"
#include "framework/lua/vm/internals/table_path.h"

namespace skyloom::lua {

/// All states hash alike, so a table is copied byte for byte, and then its references are replaced with their copies.
class Region::Copier {
public:
    Copier(lua_State* L, Region& region, const Options& options) : L_(L), region_(region), options_(options) {}

    Proto* copy_code(const Proto& source) {
        Proto* copy = copy_object(source);
        copy->gclist = nullptr;
        copy->source = copy_string(source.source, Role::text);
        copy->code = copy_items(source.code, source.sizecode).data();
        copy->lineinfo = copy_items(source.lineinfo, source.sizelineinfo).data();
        copy->abslineinfo = copy_items(source.abslineinfo, source.sizeabslineinfo).data();
        const auto constants = copy_items(source.k, source.sizek);
        const auto upvalues = copy_items(source.upvalues, source.sizeupvalues);
        const auto locals = copy_items(source.locvars, source.sizelocvars);
        const auto children = copy_items(source.p, source.sizep);
        for (TValue& each : constants) {
            if (ttisstring(&each)) each.value_.gc = as_object(copy_string(tsvalue(&each), Role::constant));
        }
        for (Upvaldesc& each : upvalues) each.name = copy_string(each.name, Role::text);
        for (LocVar& each : locals) each.varname = copy_string(each.varname, Role::text);
        for (Proto*& each : children) each = copy_code(*each);
        copy->k = constants.data();
        copy->upvalues = upvalues.data();
        copy->locvars = locals.data();
        copy->p = children.data();
        return copy;
    }

    Table* copy_tables(Table* root) {
        Table* copy = copy_table(root, nullptr, 0);
        // Filling a table adds to the list.
        for (std::size_t at = 0; at < tables_.size(); ++at) fill(*tables_[at]);
        return copy;
    }

private:
    enum class Role : std::uint8_t { text, key, constant };

    struct CopiedString {
        TString* copy = nullptr;
        int uses_as_key = 0;
    };

    /// A key of this many tables is taken for the name of a field, and not for data.
    static constexpr int uses_of_a_field = 4;

    void* copy_bytes(std::pmr::memory_resource& memory, const void* bytes, std::size_t size) {
        region_.bytes_ += size;
        return std::memcpy(memory.allocate(size, alignof(void*)), bytes, size);
    }

    template <typename T>
    std::span<T> copy_items(const T* items, std::size_t count) {
        if (count == 0) return {};
        // NOLINTNEXTLINE(bugprone-sizeof-expression): some items are pointers.
        return {static_cast<T*>(copy_bytes(region_.objects_, items, count * sizeof(T))), count};
    }

    template <typename T>
    T* copy_object(const T& source, std::size_t size = sizeof(T)) {
        auto* copy =
            static_cast<T*>(copy_bytes(std::is_same_v<T, TString> ? *region_.text_ : region_.objects_, &source, size));
        copy->next = reinterpret_cast<GCObject*>(region_.text_.get());
        copy->marked = WHITEBITS;
        return copy;
    }

    TString* copy_string(TString* source, Role role) {
        if (source == nullptr) return nullptr;
        CopiedString& known = strings_[source];
        if (source->tt == LUA_VSHRSTR) {
            const bool is_name =
                role == Role::constant || (role == Role::key && ++known.uses_as_key == uses_of_a_field);
            if (TString* pooled = is_name ? add_name(*source) : known.copy ? nullptr : find_name(*source)) {
                known.copy = pooled;
            }
        }
        if (known.copy == nullptr) {
            known.copy = copy_object(*source, sizelstring(tsslen(source)));
            // Lua would store a long string's hash at its first use as a key.
            if (source->tt == LUA_VLNGSTR) luaS_hashlongstr(known.copy);
        }
        return known.copy;
    }

    Table* expanded(Table* source) {
        if (isview(source)) return shown(source);
        if (source->metatable == nullptr || options_.expand_pairs == nullptr) return source;
        if (lua_checkstack(L_, 1) == 0) throw std::bad_alloc();
        push_table(L_, source);
        options_.expand_pairs(L_);
        source = hvalue(value_at(L_, -1));
        lua_pop(L_, 1);
        return source;
    }

    Table* copy_table(Table* original, Table* parent, std::size_t place) {
        // A metatable loses some fields, so it is not the same copy as that table elsewhere.
        const char* identity = reinterpret_cast<const char*>(original) + (place == metatable_place ? 1 : 0);
        if (const auto known = copies_.find(identity); known != copies_.end()) return gco2t(known->second);
        const Table& source = *expanded(original);
        Table* copy = copy_object(source);
        // With a value in the array's last slot, neither `#` nor a read adjusts `alimit`.
        copy->alimit = luaH_realasize(&source);
        while (copy->alimit > 0 && isempty(&source.array[copy->alimit - 1])) --copy->alimit;
        copy->array = copy_items(source.array, copy->alimit).data();
        if (!isdummy(&source)) copy->node = copy->lastfree = copy_items(source.node, sizenode(&source)).data();
        copy->flags = BITGUARD;
        copy->gclist = as_object(parent);
        copy->u.place = place;
        copies_.emplace(identity, as_object(copy));
        tables_.push_back(copy);
        return copy;
    }

    void fill(Table& table) {
        if (table.u.place == metatable_place) drop_needless_events(table);
        std::size_t place = 0;
        for (TValue& value : std::span(table.array, table.alimit)) replace_value(value, table, place++);
        for (Node& node : std::span(table.node, allocsizenode(&table))) {
            replace_key(node, table);
            replace_value(*gval(&node), table, place++);
        }
        const bool keeps_metatable = table.metatable != nullptr && options_.keeps_metatables;
        table.metatable = keeps_metatable ? copy_table(table.metatable, &table, metatable_place) : nullptr;
        // Any table may become a metatable, in which Lua notes each event that it finds missing.
        for (int event = 0; event <= TM_EQ; ++event) luaT_gettm(&table, static_cast<TMS>(event), G(L_)->tmname[event]);
    }

    void drop_needless_events(Table& metatable) {
        for (const TMS event : {TM_NEWINDEX, TM_GC, TM_MODE}) {
            const TValue* handler = luaH_getshortstr(&metatable, G(L_)->tmname[event]);
            if (!isempty(handler)) setempty(const_cast<TValue*>(handler));
        }
    }

    void replace_key(Node& node, const Table& table) {
        if (!keyiscollectable(&node)) return;
        if (isempty(gval(&node))) {
            setdeadkey(&node);
        } else if (const int type = novariant(keytt(&node)); type == LUA_TSTRING) {
            gckey(&node) = as_object(copy_string(keystrval(&node), Role::key));
        } else {
            throw Error("cannot share {}, which has a {} as a key", path_to(table), ttypename(type));
        }
    }

    void replace_value(TValue& value, Table& table, std::size_t place) {
        if (!iscollectable(&value)) return;
        GCObject*& object = value.value_.gc;
        if (ttisstring(&value)) {
            object = as_object(copy_string(tsvalue(&value), Role::text));
        } else if (ttistable(&value)) {
            object = as_object(copy_table(hvalue(&value), &table, place));
        } else if (ttisLclosure(&value) && clLvalue(&value)->nupvalues == 0) {
            object = copy_function(*clLvalue(&value));
        } else {
            throw Error("cannot share {}{}, which is {}", path_to(table), step_to(table, place), describe(value));
        }
    }

    GCObject* copy_function(const LClosure& source) {
        GCObject*& known = copies_[&source];
        if (known == nullptr) {
            auto* copy = copy_object(source, sizeLclosure(0));
            copy->p = copy_code(*source.p);
            known = as_object(copy);
        }
        return known;
    }

    static std::string describe(const TValue& value) {
        if (!ttisfunction(&value)) return fmt::format("a {}", ttypename(ttype(&value)));
        const TString* name = ttisLclosure(&value) ? clLvalue(&value)->p->upvalues[0].name : nullptr;
        if (name == nullptr) return "a function with upvalues";
        const bool is_global = std::string_view(getstr(name)) == "_ENV";
        return is_global ? "a function that uses a global"
                         : fmt::format("a function that uses the local {}", getstr(name));
    }

    static std::string step_to(const Table& table, std::size_t place) {
        if (place == metatable_place) return "(its metatable)";
        const TValue key = key_at(table, place);
        if (ttisstring(&key)) return fmt::format(".{}", getstr(tsvalue(&key)));
        return ttisinteger(&key) ? fmt::format("[{}]", ivalue(&key)) : fmt::format("[a {}]", ttypename(ttype(&key)));
    }

    static std::string path_to(const Table& table) {
        constexpr std::size_t longest = 200;
        std::string path;
        const Table* each = &table;
        for (; parent_of(*each) != nullptr && path.size() < longest; each = parent_of(*each)) {
            path.insert(0, step_to(*parent_of(*each), each->u.place));
        }
        return (parent_of(*each) != nullptr ? "table..." : "table") + path;
    }

    lua_State* L_;
    Region& region_;
    const Options& options_;
    boost::unordered_flat_map<const TString*, CopiedString> strings_;
    boost::unordered_flat_map<const void*, GCObject*> copies_;
    std::vector<Table*> tables_;
};

Region::Region(lua_State* L) { root_ = as_object(Copier(L, *this, {}).copy_code(*getproto(value_at(L, -1)))); }

Region::Region(lua_State* L, const Options& options) : name_(options.name) {
    // A `__pairs` could drop what the copies still point to.
    const StoppedCollector stopped(L);
    root_ = as_object(Copier(L, *this, options).copy_tables(hvalue(value_at(L, -1))));
}

}  // namespace skyloom::lua
