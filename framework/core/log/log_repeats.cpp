#include "framework/core/log/log_repeats.h"

#include <algorithm>
#include <cctype>
#include <utility>

namespace skyloom {

namespace {

constexpr std::size_t most_kinds = 200;
constexpr std::size_t most_tallies = 2000;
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
    const auto [place, is_new] = kind.tallies.try_emplace(line.source);
    Tally& tally = place->second;
    tally.serial = ++last_serial_;
    tally.time = line.time;
    tally.text = line.text.substr(0, longest_kept_line);
    ++tally.total;
    kind.source = line.source;
    ++kind.total;
    if (is_new && ++tallies_ > most_tallies) evict_tallies();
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
    if (kinds_.size() == most_kinds) evict_kind();
    kinds_.push_front({.key = key, .id = ++last_serial_, .level = level, .allowance = allowance_of(level)});
    by_key_.emplace(key, kinds_.begin());
    return kinds_.front();
}

// Evicts the oldest debug or info kind, or else the oldest of all.
void LogRepeats::evict_kind() {
    const auto plain =
        std::find_if(kinds_.rbegin(), kinds_.rend(), [](const Kind& kind) { return kind.level < LogLevel::warn; });
    const auto kind = std::prev(plain != kinds_.rend() ? plain.base() : kinds_.end());
    by_key_.erase(kind->key);
    tallies_ -= kind->tallies.size();
    if (kind->folded > 0) unreported_.push_back(flood_of(*kind));
    kinds_.erase(kind);
}

// Evicts from the kind with the most services, so that one widespread fault does not displace the others. The older
// half goes at once, or each new service would cost a search.
void LogRepeats::evict_tallies() {
    auto& tallies = std::max_element(kinds_.begin(), kinds_.end(), [](const Kind& one, const Kind& other) {
                        return one.tallies.size() < other.tallies.size();
                    })->tallies;
    std::vector<std::int64_t> serials;
    serials.reserve(tallies.size());
    for (const auto& [source, tally] : tallies) serials.push_back(tally.serial);
    const auto median = serials.begin() + std::ssize(serials) / 2;
    std::nth_element(serials.begin(), median, serials.end());
    tallies_ -= std::erase_if(tallies, [&](const auto& entry) { return entry.second.serial < *median; });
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
