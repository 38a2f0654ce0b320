// How a table comes to be watched: as it is if the running handler made it, and otherwise as a copy.
#include <algorithm>

#include "framework/lua/vm/internals/journal_fields.h"

namespace skyloom::lua::journal {

namespace {

// Both are past what can be stored. They stop the copy of a table that contains itself.
constexpr int deepest_copy = 200;
constexpr std::size_t most_copied_tables = std::size_t{1} << 23U;

/// It has no destructor, since its functions raise.
class Adoption {
public:
    Adoption(lua_State* L, Udata& journal)
        : L_(L), journal_(journal), fields_(fields_of(journal)), list_(table_of(journal, newcomers)) {}

    /// Watches the table or a copy, and leaves its values to `finish`.
    Table& take(Table& table) {
        if (is_ours(table)) return table;
        if (!isguarded(&table) && table.age == age_of(L_) && table.age != no_age) {
            make_room();
            return enlist(table);
        }
        std::size_t tables_left = most_copied_tables;
        if (!can_copy(table, deepest_copy, tables_left)) {
            luaG_runerror(L_, "cannot copy a table into a state: it contains itself, or is far too large");
        }
        return copy(table);
    }

    // The list is the queue of this walk.
    void finish() {
        for (std::size_t next = fields_.adopted; next < fields_.newcomers; ++next) {
            Table& table = *hvalue(&list_.array[next]);
            each_entry(table, [&](const TValue& /*key*/, TValue& value) {
                if (ttistable(&value)) replace(table, value, take(*hvalue(&value)));
            });
        }
        fields_.adopted = fields_.newcomers;
    }

private:
    bool is_ours(const Table& table) const {
        return isguarded(&table) && !isshared(shown(&table)) && &owning(table) == &journal_;
    }

    bool can_copy(const Table& table, int depth_left, std::size_t& tables_left) const {
        if (is_ours(table)) return true;
        if (depth_left == 0 || tables_left-- == 0) return false;
        bool can = true;
        each_entry(*shown(&table), [&](const TValue& /*key*/, const TValue& value) {
            can = can && (!ttistable(&value) || can_copy(*hvalue(&value), depth_left - 1, tables_left));
        });
        return can;
    }

    void make_room() {
        constexpr unsigned first_room = 4;
        if (fields_.newcomers == list_.alimit) luaH_resizearray(L_, &list_, std::max(2 * list_.alimit, first_room));
    }

    Table& enlist(Table& table) {
        TValue* slot = &list_.array[fields_.newcomers++];
        sethvalue(L_, slot, &table);
        luaC_barrierback(L_, as_object(&list_), slot);
        table.flags |= BITGUARD;
        set_owner(L_, table, as_object(&journal_), loose);
        return table;
    }

    void replace(Table& table, TValue& slot, Table& value) {
        sethvalue(L_, &slot, &value);
        luaC_barrierback(L_, as_object(&table), &slot);
    }

    /// Copies one level. A table that appears twice becomes two copies, as it would in the database.
    Table& copy(const Table& table) {
        const Table& source = *shown(&table);
        make_room();
        Table& made = enlist(*luaH_new(L_));
        luaH_resize(L_, &made, luaH_realasize(&source), allocsizenode(&source));
        made.metatable = source.metatable;
        if (made.metatable != nullptr) luaC_objbarrier(L_, &made, made.metatable);
        each_entry(source, [&](const TValue& key, TValue value) {
            luaH_set(L_, &made, &key, &value);
            luaC_barrierback(L_, as_object(&made), &value);
        });
        invalidateTMcache(&made);
        return made;
    }

    lua_State* L_;
    Udata& journal_;
    Journal::Fields& fields_;
    Table& list_;
};

}  // namespace

Table& adopt(lua_State* L, Udata& journal, Table& table) {
    Adoption adoption(L, journal);
    Table& taken = adoption.take(table);
    adoption.finish();
    return taken;
}

void drop_unfinished(lua_State* L, Udata& journal) {
    for (Journal::Fields& fields = fields_of(journal); fields.newcomers > fields.adopted;) {
        TValue* slot = &table_of(journal, newcomers).array[--fields.newcomers];
        release(L, *hvalue(slot));
        setempty(slot);
    }
}

}  // namespace skyloom::lua::journal
