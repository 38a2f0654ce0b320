#include "framework/core/log/log_repeats.h"

#include <algorithm>
#include <cctype>
#include <utility>

namespace skyloom {

namespace {

constexpr std::size_t most_kinds = 200;
constexpr std::size_t most_shares = 2000;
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

LogRepeats::Flood flood_of(const LogRepeats::Kind& kind) {
    return {kind.source, kind.level, kind.folded, kind.latest().text};
}

}  // namespace

bool LogRepeats::admits(const LogLine& line) {
    const bool is_trouble = line.level >= LogLevel::warn;
    const std::uint64_t shape = is_trouble ? key_without_numbers(line.text) : std::hash<std::string_view>()(line.text);
    const std::uint64_t key = shape + static_cast<std::uint64_t>(line.level);
    if (!is_trouble && std::exchange(last_key_, key) != key) return true;
    Kind& kind = find_or_add(key, line.level);
    const auto [place, is_new] = kind.shares.try_emplace(line.source);
    Share& share = place->second;
    share.serial = ++last_serial_;
    share.time = line.time;
    share.text = line.text.substr(0, longest_kept_line);
    ++share.total;
    kind.source = line.source;
    ++kind.total;
    if (is_new && ++shares_ > most_shares) forget_shares();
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
    if (kinds_.size() == most_kinds) forget_a_kind();
    kinds_.push_front({.key = key, .id = ++last_serial_, .level = level, .allowance = allowance_of(level)});
    by_key_.emplace(key, kinds_.begin());
    return kinds_.front();
}

// The oldest, but no warning or error while there is a plain line to forget.
void LogRepeats::forget_a_kind() {
    const auto plain =
        std::find_if(kinds_.rbegin(), kinds_.rend(), [](const Kind& kind) { return kind.level < LogLevel::warn; });
    const auto kind = std::prev(plain != kinds_.rend() ? plain.base() : kinds_.end());
    by_key_.erase(kind->key);
    shares_ -= kind->shares.size();
    if (kind->folded > 0) unreported_.push_back(flood_of(*kind));
    kinds_.erase(kind);
}

// From the kind that has the most, so that a crowd with one fault takes nothing from the other services. Its older
// half goes at once, or each new service would cost a search.
void LogRepeats::forget_shares() {
    auto& shares = std::max_element(kinds_.begin(), kinds_.end(), [](const Kind& one, const Kind& other) {
                       return one.shares.size() < other.shares.size();
                   })->shares;
    std::vector<std::int64_t> serials;
    serials.reserve(shares.size());
    for (const auto& [source, share] : shares) serials.push_back(share.serial);
    const auto median = serials.begin() + std::ssize(serials) / 2;
    std::nth_element(serials.begin(), median, serials.end());
    shares_ -= std::erase_if(shares, [&](const auto& entry) { return entry.second.serial < *median; });
}

std::vector<LogRepeats::Flood> LogRepeats::end_period() {
    std::vector<Flood> floods = std::exchange(unreported_, {});
    for (Kind& kind : kinds_) {
        if (kind.folded > 0) floods.push_back(flood_of(kind));
        kind.allowance = std::exchange(kind.folded, 0) > 0 ? 0 : allowance_of(kind.level);
    }
    is_counting_ = !floods.empty();
    return floods;
}

}  // namespace skyloom
