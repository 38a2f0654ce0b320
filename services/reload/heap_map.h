#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace skyloom::reload {

/// The objects that a walk of a Lua heap has found, numbered from 0 in that order, and the references between them. Its
/// service's turns only.
class HeapMap {
public:
    using Number = std::uint32_t;

    struct Edge {
        Number to : 31;
        /// It is a table's value, and not a key, a metatable, an upvalue or the like.
        Number is_field : 1;
    };

    struct Entry {
        std::uint32_t first_edge = 0;
        std::uint32_t edges = 0;
        /// It is a table, and its edges are up to date.
        bool is_known_table = false;
        bool is_reached = false;  ///< By the latest walk.
        bool is_replaced = false;
        bool is_private = false;
    };

    std::optional<Number> find(const void* object) const {
        const auto found = numbers_.find(object);
        return found == numbers_.end() ? std::nullopt : std::optional(found->second);
    }

    /// Returns the object's number, and whether it is new.
    std::pair<Number, bool> add(const void* object) {
        const auto [place, is_new] = numbers_.try_emplace(object, static_cast<Number>(entries_.size()));
        if (is_new) entries_.emplace_back();
        return {place->second, is_new};
    }

    /// Valid until the next `add`.
    Entry& operator[](Number number) { return entries_[number]; }

    void begin_walk() {
        for (Entry& entry : entries_) entry.is_reached = entry.is_replaced = false;
        first_holder_.clear();
        waiting_.clear();
    }

    void reach(Number number) {
        if (!std::exchange(entries_[number].is_reached, true)) waiting_.push_back(number);
    }

    /// An object that has been reached, and is yet to be entered.
    std::optional<Number> next() {
        if (waiting_.empty()) return std::nullopt;
        const Number number = waiting_.back();
        waiting_.pop_back();
        return number;
    }

    /// Drops the object's edges. The calls to `add_edge` that follow replace them.
    void enter(Number holder, bool is_table) {
        Entry& entry = entries_[holder];
        entry.first_edge = static_cast<std::uint32_t>(edges_.size());
        entry.edges = 0;
        entry.is_known_table = is_table;
    }

    void add_edge(Number holder, Number to, bool is_field) {
        edges_.push_back({to & most_objects, is_field ? 1U : 0U});
        ++entries_[holder].edges;
    }

    /// Follows a table's edges from the last walk, which saves reading it. False if it has to be read.
    bool retrace(Number number) {
        if (!entries_[number].is_known_table) return false;
        for (const Edge edge : edges_of(number)) {
            if (entries_[edge.to].is_replaced) return false;
        }
        for (const Edge edge : edges_of(number)) reach(edge.to);
        return true;
    }

    /// After a first walk, marks the *private* tables: those with one holder and no metatable, whose only objects are
    /// fields that are private too.
    void find_private_data() {
        std::vector<std::uint32_t> holders(entries_.size());
        for (const Edge edge : edges_) ++holders[edge.to];
        // An object with one holder has a higher number than that holder, so a backward pass is enough.
        for (auto number = static_cast<Number>(entries_.size()); number-- > 0;) {
            bool is_private = entries_[number].is_known_table && holders[number] == 1;
            for (const Edge edge : edges_of(number)) {
                is_private = is_private && edge.is_field != 0 && entries_[edge.to].is_private;
            }
            entries_[number].is_private = is_private;
        }
    }

    /// The tables that have the object as a field, once for each such field.
    std::span<const Number> holders_of(Number number) {
        if (first_holder_.empty()) index_holders();
        return std::span(holders_).subspan(first_holder_[number], first_holder_[number + 1] - first_holder_[number]);
    }

private:
    static constexpr Number most_objects = INT32_MAX;

    std::span<const Edge> edges_of(Number number) const {
        return std::span(edges_).subspan(entries_[number].first_edge, entries_[number].edges);
    }

    void index_holders() {
        const auto each_field = [&](auto visit) {
            for (Number holder = 0; holder < entries_.size(); ++holder) {
                for (const Edge edge : edges_of(holder)) {
                    if (edge.is_field != 0) visit(holder, edge.to);
                }
            }
        };
        std::vector<std::uint32_t> ends(entries_.size() + 1);
        each_field([&](Number, Number to) { ++ends[to]; });
        for (std::size_t index = 1; index < ends.size(); ++index) ends[index] += ends[index - 1];
        holders_.resize(ends.back());
        each_field([&](Number holder, Number to) { holders_[--ends[to]] = holder; });
        first_holder_ = std::move(ends);
    }

    boost::unordered_flat_map<const void*, Number> numbers_;
    std::vector<Entry> entries_;
    std::vector<Edge> edges_;
    std::vector<Number> waiting_;
    /// The reverse edges, built on first use.
    std::vector<std::uint32_t> first_holder_;
    std::vector<Number> holders_;
};

}  // namespace skyloom::reload
