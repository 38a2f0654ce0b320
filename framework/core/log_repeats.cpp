#include "framework/core/log_repeats.h"

#include <cctype>
#include <utility>

namespace skyloom {

namespace {

constexpr std::size_t most_kinds = 200;
constexpr std::size_t longest_kept_line = 8192;

std::int64_t allowance_of(LogLevel level) { return level >= LogLevel::warn ? 20 : 10'000; }

/// Leaves out ids, addresses and amounts, but not the numbers of lines in Lua files.
std::uint64_t key_without_numbers(std::string_view text) {
    std::string shape;
    for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
        bool is_number = false;
        for (; end < text.size() && (std::isxdigit(static_cast<unsigned char>(text[end])) != 0); ++end) {
            is_number = is_number || text[end] <= '9';
        }
        if (end == at) ++end;
        shape += is_number && !shape.ends_with(".lua:") ? "0" : text.substr(at, end - at);
    }
    return std::hash<std::string>()(shape);
}

}  // namespace

bool LogRepeats::admits(const LogLine& line) {
    const bool is_trouble = line.level >= LogLevel::warn;
    const std::uint64_t key = is_trouble ? key_without_numbers(line.text) : std::hash<std::string_view>()(line.text);
    if (!is_trouble && std::exchange(last_key_, key) != key) return true;
    Kind& kind = find_or_add(key, line.level);
    kind.time = line.time;
    kind.source = line.source;
    kind.text = line.text.substr(0, longest_kept_line);
    ++kind.total;
    if (!folds_) return true;
    is_counting_ = true;
    if (kind.allowance == 0) return ++kind.folded, false;
    return --kind.allowance, true;
}

LogRepeats::Kind& LogRepeats::find_or_add(std::uint64_t key, LogLevel level) {
    if (const auto found = by_key_.find(key); found != by_key_.end()) {
        kinds_.splice(kinds_.begin(), kinds_, found->second);
        return kinds_.front();
    }
    if (kinds_.size() == most_kinds) {
        by_key_.erase(kinds_.back().key);
        if (kinds_.back().folded > 0) unreported_.push_back(std::move(kinds_.back()));
        kinds_.pop_back();
    }
    kinds_.push_front({.key = key, .level = level, .allowance = allowance_of(level)});
    by_key_.emplace(key, kinds_.begin());
    return kinds_.front();
}

std::vector<LogRepeats::Kind> LogRepeats::end_period() {
    std::vector<Kind> floods = std::exchange(unreported_, {});
    for (Kind& kind : kinds_) {
        if (kind.folded > 0) floods.push_back(kind);
        kind.allowance = std::exchange(kind.folded, 0) > 0 ? 0 : allowance_of(kind.level);
    }
    is_counting_ = !floods.empty();
    return floods;
}

}  // namespace skyloom
