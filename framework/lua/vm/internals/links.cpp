// Each watched table knows the tables that held it at the last `accept`. So the paths to a write are found from the
// write upwards, and cost nothing for the rest of the state. Those links form no cycle, since a visitor refuses one.
#include <algorithm>
#include <new>
#include <span>

#include "framework/lua/vm/internals/journal_fields.h"

namespace skyloom::lua {

namespace journal {

namespace {

constexpr std::size_t hint_period = std::size_t{1} << 16U;
/// `accept` keeps no longer lists than this, in slots.
constexpr unsigned usual_slots = 16 * slots_per_entry;

/// A table's array and nodes as one sequence.
class Slots {
public:
    explicit Slots(const Table& table) : table_(table), items_(luaH_realasize(&table)) {}

    std::size_t size() const { return items_ + allocsizenode(&table_); }

    Table* child_at(std::size_t slot) const {
        const TValue* value = slot < items_ ? &table_.array[slot] : gval(&table_.node[slot - items_]);
        return ttistable(value) ? hvalue(value) : nullptr;
    }

    TValue key_at(std::size_t slot) const {
        TValue key;
        if (slot < items_) {
            setivalue(&key, static_cast<lua_Integer>(slot) + 1);
        } else {
            getnodekey(static_cast<lua_State*>(nullptr), &key, &table_.node[slot - items_]);
        }
        return key;
    }

    /// `value` is one of the table's own.
    std::size_t slot_of(const TValue* value) const {
        const bool is_item = !std::less()(value, table_.array) && std::less()(value, table_.array + items_);
        return is_item ? value - table_.array : items_ + (reinterpret_cast<const Node*>(value) - table_.node);
    }

    template <typename Visit>
    void each_child(Visit visit) const {
        for (std::size_t slot = 0, end = size(); slot < end; ++slot) {
            if (Table* child = child_at(slot)) visit(*child, slot);
        }
    }

private:
    const Table& table_;
    std::size_t items_;
};

using Tables = boost::container::small_vector<Table*, 16>;

class Links {
public:
    Links(lua_State* L, Udata& journal) : L_(L), journal_(journal), shared_(fields_of(journal).shared_links) {}

    bool is_holder(const Table& table) const { return &table == &table_of(journal_, holder); }
    const TValue& field_key() const { return journal_.uv[field].uv; }
    bool is_linked(const Table& table) const { return !is_loose(table) || is_holder(table); }

    /// The first write to each key of the tables that were in the state. A newcomer counts as a whole, where it
    /// entered.
    EntryList changes() const {
        EntryList list = first_writes(entries_of(journal_));
        const auto is_new = [&](const Entry* entry) { return !is_linked(*entry->table()); };
        list.erase(std::remove_if(list.begin(), list.end(), is_new), list.end());
        return list;
    }

    template <typename Visit>
    void each_parent(Table& child, Visit visit) const {
        if (has_one_parent(child)) return visit(*gco2t(ownerof(&child)), Link{1, hint_of(child)});
        if (is_loose(child)) return;
        for (auto each = shared_->lower_bound({&child, nullptr}); is_of(each, child); ++each) {
            visit(*each->first.second, each->second);
        }
    }

    void set_hint(Table& parent, Table& child, std::size_t slot) {
        const auto hint = static_cast<std::uint16_t>(slot);
        if (ownerof(&child) == as_object(&parent)) return set_owner(L_, child, as_object(&parent), hint);
        if (has_one_parent(child) || is_loose(child)) return;
        if (const auto found = shared_->find({&child, &parent}); found != shared_->end()) found->second.hint = hint;
    }

    void add(Table& parent, Table& child, std::size_t slot) {
        const auto hint = static_cast<std::uint16_t>(slot);
        if (is_loose(child)) {
            set_owner(L_, child, as_object(&parent), hint);
            return Slots(child).each_child([&](Table& inner, std::size_t place) { add(child, inner, place); });
        }
        if (!shared_) shared_ = std::make_unique<SharedLinks>();
        if (has_one_parent(child)) (*shared_)[{&child, gco2t(ownerof(&child))}] = {1, hint_of(child)};
        set_owner(L_, child, as_object(&journal_), held_often);
        Link& link = (*shared_)[{&child, &parent}];
        link = {link.count + 1, hint};
    }

    /// Takes away up to `count` links, if there are any. A child that has none left is added to `loosened`.
    void remove(Table& parent, Table& child, std::uint32_t count, Tables& loosened) {
        if (!has_one_parent(child) && !is_loose(child)) {
            const auto found = shared_->find({&child, &parent});
            if (found == shared_->end()) return;
            found->second.count -= std::min(count, found->second.count);
            if (found->second.count == 0) shared_->erase(found);
            const auto first = shared_->lower_bound({&child, nullptr});
            if (is_of(first, child)) return simplify(first, child);
        } else if (ownerof(&child) != as_object(&parent)) {
            return;
        }
        set_owner(L_, child, as_object(&journal_), loose);
        loosened.push_back(&child);
    }

private:
    bool is_of(SharedLinks::iterator link, const Table& child) const {
        return link != shared_->end() && link->first.first == &child;
    }

    void simplify(SharedLinks::iterator first, Table& child) {
        if (first->second.count > 1 || is_of(std::next(first), child)) return;
        set_owner(L_, child, as_object(first->first.second), first->second.hint);
        shared_->erase(first);
    }

    lua_State* L_;
    Udata& journal_;
    std::unique_ptr<SharedLinks>& shared_;
};

/// The part of a list, sorted by `table_of`, that belongs to one table.
template <typename List, typename TableOf>
std::span<typename List::value_type> those_of(Table& table, List& list, TableOf table_of) {
    const std::span all(list.data(), list.size());
    return {std::ranges::lower_bound(all, &table, {}, table_of), std::ranges::upper_bound(all, &table, {}, table_of)};
}

/// Goes down from the holder along the links that lead to a change.
class Description {
public:
    Description(lua_State* L, Links& links, ChangeVisitor& visitor)
        : L_(L), links_(links), visitor_(visitor), changes_(links.changes()) {
        Tables level;
        for (const Entry* entry : changes_) level.push_back(entry->table());
        while (!level.empty()) {
            std::sort(level.begin(), level.end());
            Tables above;
            for (Table* child : std::span(level.data(), std::unique(level.begin(), level.end()) - level.begin())) {
                links.each_parent(*child, [&](Table& parent, Link link) {
                    edges_.push_back({&parent, child, link});
                    above.push_back(&parent);
                });
            }
            level.swap(above);
        }
        const auto ends = [](const Edge& edge) { return std::pair(edge.parent, edge.child); };
        std::ranges::sort(edges_, {}, ends);
        const auto is_repeat = [&](const Edge& one, const Edge& other) { return ends(one) == ends(other); };
        edges_.erase(std::unique(edges_.begin(), edges_.end(), is_repeat), edges_.end());
    }

    void visit(Table& table) {
        if (lua_checkstack(L_, 2) == 0) throw std::bad_alloc();
        const auto edges = those_of(table, edges_, &Edge::parent);
        const auto edge_to = [&](const Table* child) {
            const auto found = std::ranges::lower_bound(edges, child, {}, &Edge::child);
            return found != edges.end() && found->child == child ? &*found : nullptr;
        };
        for (const Entry* entry : those_of(table, changes_, &Entry::table)) {
            const TValue* value = report(*entry);
            if (value == nullptr) continue;
            if (Edge* edge = ttistable(&entry->old) ? edge_to(hvalue(&entry->old)) : nullptr) edge->was_replaced = true;
            if (Edge* edge = ttistable(value) ? edge_to(hvalue(value)) : nullptr) edge->was_stored = true;
        }
        if (links_.is_holder(table)) {
            // Its other fields are not watched.
            if (!edges.empty() && !edges.front().is_gone()) descend(links_.field_key(), *edges.front().child);
            return;
        }
        const Slots slots(table);
        if (std::ranges::all_of(edges, [&](Edge& edge) { return edge.is_gone() || locate(edge, slots); })) {
            for (const Edge& edge : edges) {
                if (!edge.is_gone()) descend(slots.key_at(edge.slot), *edge.child);
            }
            return;
        }
        slots.each_child([&](Table& child, std::size_t slot) {
            links_.set_hint(table, child, slot);
            if (const Edge* edge = edge_to(&child); edge != nullptr && !edge->is_gone())
                descend(slots.key_at(slot), child);
        });
    }

private:
    struct Edge {
        Table* parent;
        Table* child;
        Link link;
        bool was_replaced = false;
        bool was_stored = false;
        std::size_t slot = 0;

        /// Wherever the parent holds the child now, it has been reported whole.
        bool is_gone() const { return was_replaced && link.count == 1; }
    };

    /// False if only a search of the whole table finds each place of the child.
    static bool locate(Edge& edge, const Slots& slots) {
        if (edge.link.count > 1 || edge.was_stored) return false;
        for (edge.slot = edge.link.hint; edge.slot < slots.size(); edge.slot += hint_period) {
            if (slots.child_at(edge.slot) == edge.child) return true;
        }
        return false;
    }

    int push(const TValue& value) {
        setobj2s(L_, L_->top.p, isempty(&value) ? &G(L_)->nilvalue : &value);
        api_incr_top(L_);
        return lua_gettop(L_);
    }

    /// Returns the new value, or null for a metatable.
    const TValue* report(const Entry& entry) {
        if (ttisnil(&entry.key)) {
            visitor_.set_metatable(push(entry.written));
            lua_pop(L_, 1);
            return nullptr;
        }
        const TValue* value = luaH_get(entry.table(), &entry.key);
        const int key = push(entry.key);
        visitor_.set(key, push(*value));
        lua_pop(L_, 2);
        return value;
    }

    void descend(const TValue& key, Table& child) {
        visitor_.enter(push(key));
        lua_pop(L_, 1);
        visit(child);
        visitor_.leave();
    }

    lua_State* L_;
    Links& links_;
    ChangeVisitor& visitor_;
    EntryList changes_;
    boost::container::small_vector<Edge, 8> edges_;
};

void release_if_loose(lua_State* L, Table& table) {
    if (isguarded(&table) && is_loose(table)) release(L, table);
}

void empty_list(lua_State* L, Table& list, std::size_t used) {
    for (TValue& each : std::span(list.array, used)) setempty(&each);
    if (list.alimit > usual_slots) luaH_resizearray(L, &list, 0);
}

}  // namespace

}  // namespace journal

void Journal::describe(ChangeVisitor& visitor) {
    const StoppedCollector stopped(L_);
    journal::Links links(L_, userdata_);
    journal::Description(L_, links, visitor).visit(journal::table_of(userdata_, journal::holder));
    fields().is_described = true;
}

// Old links go first, with all that hung on them. What is linked after that can be reached, so only its new values are
// added: a table that has left may have been given anything, even itself.
// NOLINTNEXTLINE(bugprone-exception-escape): links that are half updated cannot be used
bool Journal::accept(bool has_no_cycle) noexcept {
    Fields& own = fields();
    if (own.size > 0 && !own.is_described && !has_no_cycle) return false;
    journal::Links links(L_, userdata_);
    const journal::EntryList changes = links.changes();
    journal::Tables loosened;
    for (const journal::Entry* entry : changes) {
        if (!ttisnil(&entry->key) && ttistable(&entry->old))
            links.remove(*entry->table(), *hvalue(&entry->old), 1, loosened);
    }
    for (std::size_t index = 0; index < loosened.size(); ++index) {
        Table& parent = *loosened[index];
        journal::Slots(parent).each_child(
            [&](Table& child, std::size_t /*slot*/) { links.remove(parent, child, UINT32_MAX, loosened); });
    }
    journal::EntryList additions;
    for (const journal::Entry* entry : changes) {
        if (!ttisnil(&entry->key) && links.is_linked(*entry->table())) additions.push_back(entry);
    }
    for (const journal::Entry* entry : additions) {
        Table& parent = *entry->table();
        const TValue* value = luaH_get(&parent, &entry->key);
        if (ttistable(value)) links.add(parent, *hvalue(value), journal::Slots(parent).slot_of(value));
    }
    for (Table* table : loosened) journal::release_if_loose(L_, *table);
    Table& newcomers = journal::table_of(userdata_, journal::newcomers);
    for (TValue& each : std::span(newcomers.array, own.newcomers)) journal::release_if_loose(L_, *hvalue(&each));
    journal::empty_list(L_, newcomers, std::exchange(own.newcomers, 0));
    journal::empty_list(L_, journal::table_of(userdata_, journal::entries), journal::slots_per_entry * own.size);
    own.size = own.floor = own.adopted = 0;
    return true;
}

}  // namespace skyloom::lua
