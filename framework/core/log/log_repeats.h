#pragma once

#include <list>
#include <unordered_map>
#include <vector>

#include "framework/core/log/log_line.h"

namespace skyloom {

/// Remembers the latest kinds of warning and error, and folds a flood of one kind into a count. Lines are of one kind
/// if they differ only in their numbers, whichever services log them. A debug or info line is a flood only if it is
/// repeated unchanged. One thread.
class LogRepeats {
public:
    static constexpr std::chrono::seconds period{5};

    /// What one service has logged of a kind.
    struct Tally {
        /// Counts the lines of all kinds, and so orders them.
        std::int64_t serial = 0;
        WallTime time;
        std::string text;
        std::int64_t total = 0;
    };

    struct Kind {
        const Tally& latest() const { return tallies.at(source); }

        std::uint64_t key = 0;
        /// Unique, even among evicted kinds.
        std::int64_t id = 0;
        LogLevel level = LogLevel::info;
        /// The service that logged its latest line.
        Address source = Address::none;
        std::unordered_map<Address, Tally> tallies;
        std::int64_t total = 0;
        /// How many more lines this period lets through.
        std::int64_t allowance = 0;
        std::int64_t folded = 0;
    };

    struct Flood {
        Address source;
        LogLevel level;
        std::int64_t folded;
        std::string last_text;
    };

    explicit LogRepeats(bool folds) : folds_(folds) {}

    /// Whether the line is to be written.
    bool admits(const LogLine& line);
    /// Whether `end_period` has anything to do.
    bool is_counting() const { return is_counting_; }
    /// Returns the kinds that have had lines folded. Those stay folded for the next period.
    std::vector<Flood> end_period();

    /// The latest first.
    const std::list<Kind>& kinds() const { return kinds_; }

private:
    Kind& find_or_add(std::uint64_t key, LogLevel level);
    void evict_kind();
    void evict_tallies();

    bool folds_;
    bool is_counting_ = false;
    std::uint64_t last_key_ = 0;
    std::int64_t last_serial_ = 0;
    std::size_t tallies_ = 0;
    std::list<Kind> kinds_;
    std::unordered_map<std::uint64_t, std::list<Kind>::iterator> by_key_;
    /// Evicted from `kinds_` before their folded lines were reported.
    std::vector<Flood> unreported_;
};

}  // namespace skyloom
