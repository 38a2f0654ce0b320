#pragma once

#include <list>
#include <unordered_map>
#include <vector>

#include "framework/core/log/log_line.h"

namespace skyloom {

/// Remembers the latest kinds of warning and error, and says when one has become a flood. Lines are of one kind if
/// they differ only in their numbers, whichever services log them. Any other line is a flood only if it comes over and
/// over, unchanged. One thread.
class LogRepeats {
public:
    static constexpr std::chrono::seconds period{5};

    /// What one service has logged of a kind.
    struct Share {
        /// Counts the lines of all kinds, and so orders them.
        std::int64_t serial = 0;
        /// Of its latest line.
        WallTime time;
        std::string text;
        std::int64_t total = 0;
    };

    struct Kind {
        const Share& latest() const { return shares.at(source); }

        std::uint64_t key = 0;
        /// Unlike that of any other kind, present or past.
        std::int64_t id = 0;
        LogLevel level = LogLevel::info;
        /// Of its latest line.
        Address source = Address::none;
        std::unordered_map<Address, Share> shares;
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
    /// Gives the kinds that have had lines folded. Those stay folded for the next period.
    std::vector<Flood> end_period();

    /// The latest first.
    const std::list<Kind>& kinds() const { return kinds_; }

private:
    Kind& find_or_add(std::uint64_t key, LogLevel level);
    void forget_a_kind();
    void forget_shares();

    bool folds_;
    bool is_counting_ = false;
    std::uint64_t last_key_ = 0;
    std::int64_t last_serial_ = 0;
    std::size_t shares_ = 0;
    std::list<Kind> kinds_;
    std::unordered_map<std::uint64_t, std::list<Kind>::iterator> by_key_;
    /// Pushed out of `kinds_` before their folded lines were reported.
    std::vector<Flood> unreported_;
};

}  // namespace skyloom
