#pragma once

#include <array>

#include "framework/core/actor/node.h"
#include "framework/core/scheduler/stepped_executor.h"
#include "framework/lua/loading/runtime.h"
#include "net/link_delay.h"
#include "services/testing/test/game_process.h"

namespace skyloom {

struct CaseOptions {
    Config config;
    std::filesystem::path home;
    std::string file;
    /// The case to run is the first one, from this number on, whose name contains `filter`.
    int first = 1;
    std::string filter;
    std::uint32_t seed = 1;
    /// In real time.
    std::chrono::duration<double> timeout{};
    /// Print the log as it is written.
    bool verbose = false;
};

/// It holds no pointers, since two processes share it. Texts that do not fit are truncated.
struct CaseOutcome {
    enum class Verdict { unfinished, no_case, passed, failed };

    Verdict verdict = Verdict::unfinished;
    /// The number of the file's next case that matches the filter, or 0.
    int next = 0;
    /// Empty until the file has loaded.
    std::array<char, 512> name{};
    std::array<char, std::size_t{64} << 10U> report{};
};

/// The virtual clock, with a date that a test can set while no time passes.
struct CalendarClock final : Clock {
    Nanoseconds now() const override { return elapsed.now(); }
    WallTime started_at() const override { return start; }

    VirtualClock elapsed;
    /// Noon UTC on 1 January 2025.
    WallTime start{std::chrono::seconds(1'735'732'800)};
};

/// Runs one case of `skyloom test` on a node with a virtual clock. One thread.
struct CaseRunner {
    CaseRunner(const CaseOptions& given_options, CaseOutcome& given_outcome);

    /// Adds the module `skyloom.internal.testing.test.runner`.
    void add_module(lua::Runtime& runtime);
    /// Starts the game and then the case, steps the node until that ends, closes the node, and fills in the outcome.
    void run(GameProcess::Hooks hooks);
    /// Fails the case for taking too long. A signal handler may call it.
    void time_out();

    const CaseOptions& options;
    CaseOutcome& outcome;
    /// The callers of `settle`, which wait until nothing else can run.
    std::vector<Caller> settling;
    std::deque<std::string> last_lines;
    std::vector<std::string> errors;
    std::string failure;
    /// How many `upgrades` the game's agent has.
    int upgrades = 0;
    /// Null without `--latency` and `--jitter`.
    const net::LinkDelay* link_delay = nullptr;
    /// By this time, whatever clients sent before the last `test.crash` has arrived.
    Nanoseconds crash_waits_until{};
    bool has_game_started = false;
    std::atomic<bool> has_timed_out = false;
    CalendarClock clock;
    SteppedExecutor executor{clock.elapsed};
    const Config config;
    Node node{config, clock, executor};
    GameProcess game{node, executor, config};
};

}  // namespace skyloom
