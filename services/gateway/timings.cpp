#include "services/gateway/timings.h"

#include <fmt/core.h>

#include <algorithm>

namespace skyloom::gateway {

namespace {

constexpr std::string_view seconds_metric = "skyloom_command_duration_seconds";
constexpr std::string_view refused_metric = "skyloom_command_refusals_total";
constexpr std::string_view failed_metric = "skyloom_command_failures_total";
constexpr std::string_view other_commands = "(other)";
/// Needed because a game can accept any name, through `__index`.
constexpr std::size_t max_commands = 500;

bool is_valid_label(std::string_view command) {
    const auto is_plain = [](unsigned char byte) { return byte >= ' ' && byte != '"' && byte != '\\'; };
    return command.size() <= 100 && std::ranges::all_of(command, is_plain);
}

}  // namespace

void declare_timings(metrics::Metrics& metrics) {
    metrics.declare(seconds_metric, {"histogram",
                                     "Time from reading a client's request to answering it.",
                                     "command",
                                     {0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5,
                                      1, 2.5, 5, 10}});
    metrics.declare(refused_metric, {"counter", "Requests that were refused with a code of their own.", "command"});
    metrics.declare(failed_metric, {"counter", "Requests that ended in an error of the server's.", "command"});
}

void Timings::record(metrics::Metrics& metrics, const wire::Request& request, std::string_view code,
                     Nanoseconds elapsed) {
    // Only a name that the game has accepted becomes a label, since a client may send any.
    const bool is_known = request.has_started() && code != "unknown_command";
    const Entry& entry = entry_of(metrics, is_known ? request.envelope().command : other_commands);
    entry.seconds->observe(std::chrono::duration<double>(elapsed).count());
    if (!code.empty()) (code == "internal" ? entry.failed : entry.refused)->add(1);
}

const Timings::Entry& Timings::entry_of(metrics::Metrics& metrics, std::string_view command) {
    if (const auto known = commands_.find(command); known != commands_.end()) return known->second;
    const auto add = [&](std::string_view name) -> const Entry* {
        const std::string labels = fmt::format(R"(command="{}")", name);
        const Entry entry{metrics.find(seconds_metric, labels), metrics.find(refused_metric, labels),
                          metrics.find(failed_metric, labels)};
        if (entry.seconds == nullptr || entry.refused == nullptr || entry.failed == nullptr) return nullptr;
        return &commands_.emplace(name, entry).first->second;
    };
    // Add the catch-all first, so that there is always room for it.
    const auto known_other = commands_.find(other_commands);
    const Entry* other = known_other != commands_.end() ? &known_other->second : add(other_commands);
    const Entry* own = commands_.size() <= max_commands && is_valid_label(command) ? add(command) : nullptr;
    return own != nullptr ? *own : *other;
}

}  // namespace skyloom::gateway
