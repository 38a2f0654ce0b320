#include "services/skynet/shared/document.h"

#include <algorithm>
#include <bit>
#include <boost/unordered/unordered_flat_map.hpp>

#include "framework/core/text/error.h"
#include "framework/lua/binding/binding.h"
#include "framework/lua/binding/value_walk.h"
#include "framework/lua/loading/code_cache.h"

namespace skyloom::shared {

using Kind = Item::Kind;

namespace {

/// Zero for a table with so few keys that they are searched one by one.
std::size_t slot_count(const Document::Table& table) {
    constexpr std::size_t few = 8;
    const std::size_t keys = table.entries - table.length;
    return keys <= few ? 0 : std::bit_ceil(keys + keys / 2);
}

std::size_t hash(const Item& key) {
    const std::string_view bits(reinterpret_cast<const char*>(&key.bits), sizeof key.bits);
    return std::hash<std::string_view>()(key.kind == Kind::string ? key.text : bits);
}

std::uint32_t narrow(std::size_t count) {
    if (count >= UINT32_MAX) throw Error("the table is too large to share");
    return static_cast<std::uint32_t>(count);
}

}  // namespace

Item Item::key_at(lua_State* L, int index) {
    switch (lua_type(L, index)) {
        case LUA_TBOOLEAN: return {Kind::boolean, lua_toboolean(L, index) != 0};
        case LUA_TSTRING: return {Kind::string, 0, lua::view(L, index)};
        case LUA_TLIGHTUSERDATA: return {Kind::pointer, std::bit_cast<std::uint64_t>(lua_touserdata(L, index))};
        case LUA_TNUMBER: {
            int is_whole = 0;
            const auto whole = static_cast<std::uint64_t>(lua_tointegerx(L, index, &is_whole));
            if (is_whole != 0) return {Kind::integer, whole};
            return {Kind::real, std::bit_cast<std::uint64_t>(lua_tonumber(L, index))};
        }
        default: return {};
    }
}

/// Its functions can raise, so they keep nothing with a destructor in their own frames.
class Document::Builder {
public:
    Builder(lua_State* L, Document& document) : L_(L), document_(document) {}

    /// The stack holds the table alone.
    void build() {
        lua_newtable(L_);
        lua_insert(L_, anchors);
        add_table(TableId::root, 0, 0);
    }

private:
    static constexpr int anchors = 1;
    static constexpr std::uint64_t table_weight = 56;
    static constexpr std::uint64_t cell_weight = 16;

    TableId add_table(TableId parent, std::uint32_t position, int depth) {
        const auto id = static_cast<TableId>(narrow(document_.tables_.size()));
        const auto [known, is_new] = seen_.try_emplace(lua_topointer(L_, -1), static_cast<std::uint64_t>(id));
        if (!is_new) return static_cast<TableId>(known->second);
        if (depth > max_depth) throw Error("cannot share tables nested more than {} deep", max_depth);
        luaL_checkstack(L_, LUA_MINSTACK, "tables nested too deep to share");
        if (lua::expand_pairs(L_)) {
            // The copy is anchored, since `seen_` knows tables and strings by their addresses.
            lua_pushvalue(L_, -1);
            lua_rawseti(L_, anchors, ++anchored_);
        }

        Table table = measure();
        table.parent = parent;
        table.position_in_parent = position;
        document_.tables_.push_back(table);
        document_.cells_.resize(narrow(document_.cells_.size() + 2 * std::size_t{table.entries} - table.length));

        std::uint64_t weight = table_weight;
        std::uint32_t cell = table.first_cell;
        const auto keep = [&](const Cell& each) {
            document_.cells_[cell++] = each;
            weight += each.kind == Kind::table ? document_.tables_[each.bits].weight : each.size;
            weight += cell_weight;
        };
        std::uint32_t entry = 0;
        for (; entry < table.length; ++entry) {
            lua_rawgeti(L_, -1, entry + 1);
            keep(take_value(id, entry, depth));
        }
        for (lua_pushnil(L_); lua_next(L_, -2) != 0;) {
            const Item key = Item::key_at(L_, -2);
            if (key.kind == Kind::nil) throw Error("cannot share a table with a {} as a key", luaL_typename(L_, -2));
            if (key.kind == Kind::integer && key.bits - 1 < table.length) {
                lua_pop(L_, 1);
                continue;
            }
            if (entry == table.entries) refuse_change();
            keep(cell_of(key, -2));
            keep(take_value(id, entry++, depth));
        }
        if (entry != table.entries) refuse_change();
        table.weight = static_cast<std::uint32_t>(std::min<std::uint64_t>(weight, UINT32_MAX));
        document_.add_index(table);
        document_.tables_[static_cast<std::size_t>(id)] = table;
        return id;
    }

    [[noreturn]] static void refuse_change() { throw Error("cannot share a table that __pairs changes meanwhile"); }

    Table measure() {
        Table table{.first_cell = narrow(document_.cells_.size())};
        for (lua_pushnil(L_); lua_next(L_, -2) != 0; lua_pop(L_, 1)) ++table.entries;
        // As `#` does, this counts the holes of an array such as {1, nil, 3}, unless most of it is holes.
        const lua_Unsigned length = lua_rawlen(L_, -1);
        const bool has_room_for_holes = length / 2 <= table.entries;
        std::uint32_t holes = 0;
        for (; table.length < length; ++table.length) {
            const bool is_hole = lua_rawgeti(L_, -1, table.length + 1) == LUA_TNIL;
            lua_pop(L_, 1);
            if (is_hole && !has_room_for_holes) break;
            if (is_hole) ++holes;
        }
        table.entries += holes;
        return table;
    }

    Cell take_value(TableId parent, std::uint32_t position, int depth) {
        Cell cell;
        const int type = lua_type(L_, -1);
        if (type == LUA_TTABLE) {
            cell = {Kind::table, 0, static_cast<std::uint64_t>(add_table(parent, position, depth + 1))};
        } else if (type == LUA_TFUNCTION) {
            cell = function();
        } else if (type == LUA_TNUMBER && lua_isinteger(L_, -1) == 0) {
            cell = {Kind::real, 0, std::bit_cast<std::uint64_t>(lua_tonumber(L_, -1))};
        } else if (type == LUA_TUSERDATA || type == LUA_TTHREAD) {
            throw Error("cannot share a {}", lua_typename(L_, type));
        } else {
            cell = cell_of(Item::key_at(L_, -1), -1);
        }
        lua_pop(L_, 1);
        return cell;
    }

    Cell cell_of(const Item& item, int index) {
        if (item.kind != Kind::string) return {item.kind, 0, item.bits};
        const auto [known, is_new] = seen_.try_emplace(lua_topointer(L_, index), document_.text_.size());
        if (is_new) document_.text_ += item.text;
        return {Kind::string, narrow(item.text.size()), known->second};
    }

    Cell function() {
        if (const char* name = lua_getupvalue(L_, -1, 1)) {
            throw Error("cannot share a function that uses globals or outer locals (\"{}\")", name);
        }
        if (const lua_CFunction native = lua_tocfunction(L_, -1)) {
            return {Kind::c_function, 0, std::bit_cast<std::uint64_t>(native)};
        }
        const std::size_t start = document_.text_.size();
        document_.text_ += lua::CodeCache::dump(L_);
        return {Kind::lua_function, narrow(document_.text_.size() - start), start};
    }

    lua_State* L_;
    Document& document_;
    /// A table's id, or a string's offset.
    boost::unordered_flat_map<const void*, std::uint64_t> seen_;
    lua_Integer anchored_ = 0;
};

Document::Document(lua_State* L) {
    Builder builder(L, *this);
    const auto build = [&] { builder.build(); };
    lua::protect(L, build, 1);
    tables_.shrink_to_fit();
    cells_.shrink_to_fit();
    slots_.shrink_to_fit();
    text_.shrink_to_fit();
}

void Document::add_index(Table& table) {
    const std::size_t count = slot_count(table);
    if (count == 0) return;
    table.first_slot = narrow(slots_.size());
    slots_.resize(slots_.size() + count);
    for (std::uint32_t position = table.length; position < table.entries; ++position) {
        std::size_t slot = hash(key(table, position));
        while (slots_[table.first_slot + (slot & (count - 1))] != 0) ++slot;
        slots_[table.first_slot + (slot & (count - 1))] = position + 1;
    }
}

Item Document::item(const Cell& cell) const {
    if (cell.kind < Kind::string) return {cell.kind, cell.bits};
    return {cell.kind, 0, std::string_view(text_).substr(cell.bits, cell.size)};
}

Item Document::key(const Table& table, std::uint32_t position) const {
    if (position < table.length) return {Kind::integer, position + 1};
    return item(cells_[table.first_cell + table.length + 2 * (position - table.length)]);
}

Item Document::value(const Table& table, std::uint32_t position) const {
    return item(cells_[table.first_cell + (position < table.length ? position : 2 * position - table.length + 1)]);
}

std::optional<std::uint32_t> Document::find(const Table& table, const Item& wanted) const {
    if (wanted.kind == Kind::integer && wanted.bits - 1 < table.length) return wanted.bits - 1;
    if (const std::size_t count = slot_count(table); count > 0) {
        for (std::size_t slot = hash(wanted);; ++slot) {
            const std::uint32_t entry = slots_[table.first_slot + (slot & (count - 1))];
            if (entry == 0) return std::nullopt;
            if (key(table, entry - 1) == wanted) return entry - 1;
        }
    }
    for (std::uint32_t position = table.length; position < table.entries; ++position) {
        if (key(table, position) == wanted) return position;
    }
    return std::nullopt;
}

std::optional<TableId> Document::counterpart(TableId id, const Document& other) const {
    if (id == TableId::root) return id;
    const Table& ours = table(id);
    const auto parent = counterpart(ours.parent, other);
    if (!parent) return std::nullopt;
    const auto position = other.find(other.table(*parent), key(table(ours.parent), ours.position_in_parent));
    const Item found = position ? other.value(other.table(*parent), *position) : Item();
    return found.kind == Kind::table ? std::optional(found.table()) : std::nullopt;
}

}  // namespace skyloom::shared
