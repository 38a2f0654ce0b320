#include "framework/lua/vm/internals/journal.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <new>
#include <span>
#include <utility>

#include "framework/lua/vm/internals/lua_headers.h"

namespace skyloom::lua {

struct Journal::Fields {
    const void* tag;
    std::size_t size;
};

namespace {

constexpr char journal_tag = 0;
constexpr unsigned slots_per_entry = 3;
constexpr unsigned first_slots = 4 * slots_per_entry;
/// `clear` keeps no more than these.
constexpr unsigned usual_slots = 64 * slots_per_entry;

enum class Adoption : std::uint8_t { done, taken, out_of_memory };

Adoption adopt_all(lua_State* L, Table& root, GCObject* owner) noexcept {
    boost::container::small_vector<Table*, 16> found;
    bool is_taken = false;
    const auto reach = [&](Table* table) {
        if (isguarded(table)) {
            is_taken = is_taken || (!isshared(shown(table)) && table->owner != owner);
            return;
        }
        found.push_back(table);
        table->flags |= BITGUARD;
        table->owner = owner;
    };
    const auto reach_value = [&](const TValue& /*key*/, const TValue& value) {
        if (ttistable(&value)) reach(hvalue(&value));
    };
    Adoption result = Adoption::out_of_memory;
    try {
        reach(&root);
        for (std::size_t at = 0; at < found.size() && !is_taken; ++at) each_entry(*found[at], reach_value);
        result = is_taken ? Adoption::taken : Adoption::done;
    } catch (const std::bad_alloc&) {
    }
    for (Table* table : found) {
        if (result == Adoption::done) {
            luaC_objbarrier(L, table, owner);
        } else {
            resetbits(table->flags, BITGUARD);
        }
    }
    return result;
}

/// Stricter than `rawequal`: 1 is not 1.0, and 0.0 is not -0.0.
bool is_identical(const TValue& one, const TValue& other) {
    if (rawtt(&one) != rawtt(&other)) return false;
    return ttisnil(&one) || ttisboolean(&one) || one.value_.i == other.value_.i;
}

/// Leaves the journal out.
void store(lua_State* L, Table& table, const TValue& key, const TValue* slot, TValue value) {
    luaH_finishset(L, &table, &key, slot, &value);
    invalidateTMcache(&table);
    luaC_barrierback(L, as_object(&table), &value);
}

}  // namespace

Journal Journal::push_new(lua_State* L) {
    new (lua_newuserdatauv(L, sizeof(Fields), 1)) Fields{&journal_tag, 0};
    lua_newtable(L);
    lua_setiuservalue(L, -2, 1);
    return {L, *uvalue(value_at(L, -1))};
}

Journal Journal::at(lua_State* L, int index) {
    const bool fits = lua_type(L, index) == LUA_TUSERDATA && lua_rawlen(L, index) == sizeof(Fields);
    luaL_argexpected(L, fits && static_cast<Fields*>(lua_touserdata(L, index))->tag == &journal_tag, index, "journal");
    return {L, *uvalue(value_at(L, index))};
}

Journal::Fields& Journal::fields() const { return *reinterpret_cast<Fields*>(getudatamem(&userdata_)); }

Table& Journal::entries() const { return *hvalue(&userdata_.uv[0].uv); }

std::size_t Journal::size() const { return fields().size; }

void Journal::watch(int index) { adopt(*hvalue(value_at(L_, index))); }

void Journal::adopt(Table& table) {
    const Adoption result = adopt_all(L_, table, as_object(&userdata_));
    if (result == Adoption::out_of_memory) luaM_error(L_);
    if (result == Adoption::taken) luaG_runerror(L_, "cannot take in a table that has another owner: store a copy");
}

void Journal::reserve_entry() {
    const unsigned slots = entries().alimit;
    if (size() * slots_per_entry < slots) return;
    if (slots > INT_MAX / 2) luaM_error(L_);
    luaH_resizearray(L_, &entries(), std::max(2 * slots, first_slots));
}

void Journal::append(Table& table, const TValue& key, const TValue& old) {
    Table& list = entries();
    TValue* entry = list.array + slots_per_entry * fields().size++;
    sethvalue(L_, entry, &table);
    setobj2t(L_, entry + 1, &key);
    setobj2t(L_, entry + 2, &old);
    for (const TValue& each : std::span(entry, slots_per_entry)) luaC_barrierback(L_, as_object(&list), &each);
}

// Whatever can fail comes before the entry is added. An allocation can also collect, so the slot is found after it.
void Journal::write(lua_State* L, Table& table, const TValue* key, const TValue& value) {
    Journal journal(L, *gco2u(table.owner));
    journal.reserve_entry();
    TValue old = G(L)->nilvalue;
    if (key == nullptr) {
        if (table.metatable != nullptr) sethvalue(L, &old, table.metatable);
        if (!is_identical(old, value)) journal.append(table, G(L)->nilvalue, old);
        return;
    }
    TValue plain_key = *key;
    if (lua_Integer whole = 0; ttisfloat(key) && luaV_flttointeger(fltvalue(key), &whole, F2Ieq) != 0) {
        setivalue(&plain_key, whole);
    }
    const TValue* slot = luaH_get(&table, &plain_key);
    if (!isempty(slot)) old = *slot;
    const bool changes = !is_identical(old, value);
    if (ttistable(&value)) journal.adopt(*hvalue(&value));
    store(L, table, plain_key, slot, value);
    if (changes) journal.append(table, plain_key, old);
}

void Journal::push_entry(std::size_t entry) const {
    for (unsigned slot = 1; slot <= slots_per_entry; ++slot) {
        setobj2s(L_, L_->top.p, &entries().array[entry * slots_per_entry + slot - 1]);
        api_incr_top(L_);
    }
}

void Journal::undo(std::size_t size) {
    for (std::size_t& left = fields().size; left > size; --left) {
        const std::span entry(entries().array + slots_per_entry * (left - 1), slots_per_entry);
        Table& table = *hvalue(&entry[0]);
        if (!ttisnil(&entry[1])) {
            store(L_, table, entry[1], luaH_get(&table, &entry[1]), entry[2]);
        } else {
            table.metatable = ttistable(&entry[2]) ? hvalue(&entry[2]) : nullptr;
            luaC_barrier(L_, &table, &entry[2]);
        }
        for (TValue& each : entry) setempty(&each);
    }
}

void Journal::clear() {
    for (TValue& each : std::span(entries().array, slots_per_entry * std::exchange(fields().size, 0))) setempty(&each);
    if (entries().alimit > usual_slots) luaH_resizearray(L_, &entries(), 0);
}

}  // namespace skyloom::lua
