// Noting writes, and undoing them.
#include <algorithm>
#include <new>
#include <string_view>

#include "framework/lua/vm/internals/journal_fields.h"
// After the others.
#include "framework/lua/vm/internals/guarded_write.h"

namespace skyloom::lua {

using journal::Entry;
using journal::slots_per_entry;
using journal::table_of;

namespace {

constexpr char journal_tag = 0;
constexpr unsigned first_entries = 2;
/// A longer list is merged before it grows, so that a loop that writes one key needs no more.
constexpr unsigned many_entries = 4096;

/// Equal strings may differ in their addresses.
std::strong_ordering compare_places(const Entry& one, const Entry& other) {
    if (const auto order = one.table() <=> other.table(); std::is_neq(order)) return order;
    if (const auto order = rawtt(&one.key) <=> rawtt(&other.key); std::is_neq(order)) return order;
    if (is_identical(one.key, other.key)) return std::strong_ordering::equal;
    if (!ttisstring(&one.key)) return one.key.value_.i <=> other.key.value_.i;
    const auto text = [](const TString* string) { return std::string_view(getstr(string), tsslen(string)); };
    return text(tsvalue(&one.key)) <=> text(tsvalue(&other.key));
}

void erase(Entry& entry) {
    for (TValue* each : {&entry.written, &entry.key, &entry.old}) setempty(each);
}

int close_journal(lua_State* L) {
    Journal::Fields& fields = journal::fields_of(*uvalue(value_at(L, 1)));
    fields.is_closed = true;
    fields.shared_links.reset();
    return 0;
}

}  // namespace

Age& age_of(lua_State* L) { return G(L)->age; }

journal::EntryList journal::first_writes(std::span<const Entry> all) {
    EntryList list;
    for (const Entry& entry : all) list.push_back(&entry);
    std::sort(list.begin(), list.end(), [](const Entry* one, const Entry* other) {
        const auto order = compare_places(*one, *other);
        return std::is_neq(order) ? std::is_lt(order) : one < other;
    });
    const auto is_repeat = [](const Entry* one, const Entry* other) {
        return std::is_eq(compare_places(*one, *other));
    };
    list.erase(std::unique(list.begin(), list.end(), is_repeat), list.end());
    return list;
}

Journal Journal::push_new(lua_State* L, int holder, int key, int strays, void (*on_stray)(lua_State*)) {
    Table& held = *hvalue(value_at(L, holder));
    luaL_argcheck(L, !isguarded(&held) && isempty(luaH_get(&held, value_at(L, key))), holder,
                  "it has an owner or a value");
    new (lua_newuserdatauv(L, sizeof(Fields), journal::value_count)) Fields{&journal_tag, on_stray};
    const int self = lua_gettop(L);
    lua_newtable(L);
    lua_newtable(L);
    for (const int index : {holder, key, strays}) lua_pushvalue(L, index);
    for (int value = journal::value_count; value > 0; --value) lua_setiuservalue(L, self, value);
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &journal_tag) == LUA_TNIL) {
        lua_pop(L, 1);
        lua_createtable(L, 0, 1);
        lua_pushcfunction(L, close_journal);
        lua_setfield(L, -2, "__gc");
        lua_pushvalue(L, -1);
        lua_rawsetp(L, LUA_REGISTRYINDEX, &journal_tag);
    }
    lua_setmetatable(L, self);
    Udata& userdata = *uvalue(value_at(L, self));
    held.flags |= BITGUARD;
    journal::set_owner(L, held, as_object(&userdata), journal::loose);
    return {L, userdata};
}

Journal Journal::at(lua_State* L, int index) {
    const TValue* value = index <= lua_gettop(L) ? value_at(L, index) : &G(L)->nilvalue;
    const bool fits = ttisfulluserdata(value) && uvalue(value)->len == sizeof(Fields);
    luaL_argexpected(L, fits && journal::fields_of(*uvalue(value)).tag == &journal_tag, index, "journal");
    return {L, *uvalue(value)};
}

Journal::Fields& Journal::fields() const { return journal::fields_of(userdata_); }

std::size_t Journal::size() const { return fields().size; }

std::size_t Journal::savepoint() { return fields().floor = size(); }

void Journal::set_unit(Age age) { fields().unit = age; }

void Journal::set_closed(bool is_closed) { fields().is_closed = is_closed; }

void Journal::check_writer() {
    const Fields& own = fields();
    if (own.is_closed) luaG_runerror(L_, "cannot change the state of a player who has logged out: post a letter");
    if (age_of(L_) % 2 == 1 && age_of(L_) != own.unit) {
        luaG_runerror(L_, "cannot change another player's state: post a letter");
    }
    if (own.unit != no_age || own.size > 0) return;
    TValue yes;
    setbtvalue(&yes);
    Table& strays = table_of(userdata_, journal::strays);
    luaH_set(L_, &strays, &userdata_.uv[journal::holder].uv, &yes);
    own.on_stray(L_);
}

// It only saves memory, so it may as well do nothing when there is none.
// NOLINTNEXTLINE(bugprone-exception-escape): no exception may pass through the VM
void Journal::merge_entries() noexcept {
    const std::span<Entry> recent = journal::entries_of(userdata_).subspan(fields().floor);
    try {
        journal::EntryList kept = journal::first_writes(recent);
        std::sort(kept.begin(), kept.end());
        for (std::size_t index = 0; index < kept.size(); ++index) recent[index] = *kept[index];
        std::ranges::for_each(recent.subspan(kept.size()), erase);
        fields().size = fields().floor + kept.size();
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): see above
    }
}

void Journal::reserve_entry() {
    Table& entries = table_of(userdata_, journal::entries);
    const unsigned room = entries.alimit / slots_per_entry;
    if (size() < room) return;
    if (room >= many_entries) merge_entries();
    if (size() < room / 2) return;
    if (entries.alimit > INT_MAX / 2) luaM_error(L_);
    luaH_resizearray(L_, &entries, std::max(2 * room, first_entries) * slots_per_entry);
}

void Journal::append(Table& table, const TValue& key, const TValue& old) {
    Table& list = table_of(userdata_, journal::entries);
    fields().is_described = false;
    TValue* entry = list.array + slots_per_entry * fields().size++;
    sethvalue(L_, entry, &table);
    setobj2t(L_, entry + 1, &key);
    setobj2t(L_, entry + 2, &old);
    for (const TValue& each : std::span(entry, slots_per_entry)) luaC_barrierback(L_, as_object(&list), &each);
}

// Whatever can fail comes before the entry is added. An allocation can also collect, so the slot is found after it.
void Journal::write(lua_State* L, Table& table, const TValue* key, const TValue& value) {
    Journal journal(L, journal::owning(table));
    const bool is_holder = &table == &table_of(journal.userdata_, journal::holder);
    const TValue& field = journal.userdata_.uv[journal::field].uv;
    if (journal.fields().adopted < journal.fields().newcomers) journal::drop_unfinished(L, journal.userdata_);
    if (!isguarded(&table) || (is_holder && (key == nullptr || luaV_rawequalobj(key, &field) == 0))) {
        if (key != nullptr) store(L, table, *key, luaH_get(&table, key), value);
        return;
    }
    journal.check_writer();
    journal.reserve_entry();
    TValue old = G(L)->nilvalue;
    if (key == nullptr) {
        if (table.metatable != nullptr) sethvalue(L, &old, table.metatable);
        if (!is_identical(old, value)) journal.append(table, G(L)->nilvalue, old);
        return;
    }
    const TValue plain_key = normalized(*key);
    TValue stored = value;
    if (ttistable(&value)) sethvalue(L, &stored, &journal::adopt(L, journal.userdata_, *hvalue(&value)));
    const TValue* slot = luaH_get(&table, &plain_key);
    if (!isempty(slot)) old = *slot;
    store(L, table, plain_key, slot, stored);
    if (!is_identical(old, stored)) journal.append(table, plain_key, old);
}

void Journal::undo(std::size_t size) {
    Fields& own = fields();
    own.is_described = false;
    own.floor = std::min(own.floor, size);
    for (; own.size > size; --own.size) {
        Entry& entry = journal::entries_of(userdata_).back();
        Table& table = *entry.table();
        if (!ttisnil(&entry.key)) {
            store(L_, table, entry.key, luaH_get(&table, &entry.key), entry.old);
        } else {
            table.metatable = ttistable(&entry.old) ? hvalue(&entry.old) : nullptr;
            luaC_barrier(L_, &table, &entry.old);
        }
        erase(entry);
    }
}

}  // namespace skyloom::lua
