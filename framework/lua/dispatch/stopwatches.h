#pragma once

#include <chrono>
#include <lua.hpp>
#include <optional>
#include <unordered_map>

namespace skyloom::lua {

/// Counts the time for which chosen coroutines run, for `skynet.profile`. A service has none until it first asks.
/// That service's turns only.
class Stopwatches {
public:
    void start(const lua_State* thread, bool is_running) {
        watches_[thread] = {{}, is_running ? std::optional(Clock::now()) : std::nullopt};
    }

    /// In seconds. Nothing if it was not started.
    std::optional<double> stop(const lua_State* thread) {
        on_suspend(thread);
        const auto watch = watches_.extract(thread);
        return watch ? std::optional(watch.mapped().total.count()) : std::nullopt;
    }

    void on_resume(const lua_State* thread) {
        if (const auto found = watches_.find(thread); found != watches_.end()) found->second.since = Clock::now();
    }

    void on_suspend(const lua_State* thread) {
        const auto found = watches_.find(thread);
        if (found == watches_.end() || !found->second.since) return;
        found->second.total += Clock::now() - *found->second.since;
        found->second.since.reset();
    }

private:
    using Clock = std::chrono::steady_clock;

    struct Watch {
        std::chrono::duration<double> total;
        std::optional<Clock::time_point> since;
    };

    std::unordered_map<const lua_State*, Watch> watches_;
};

}  // namespace skyloom::lua
