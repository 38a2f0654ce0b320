#include "services/testing/test/runner.h"

#include <fmt/core.h>

#include "framework/core/actor/names.h"
#include "framework/core/log/log_line.h"
#include "framework/core/scheduler/alarms.h"
#include "framework/lua/binding/binding.h"

namespace skyloom {

namespace {

using Verdict = CaseOutcome::Verdict;
using Runner = lua::Context<CaseRunner>;

/// The log service. It keeps the errors, which can fail the case, and the last lines, for the report.
class CaseLog final : public Service {
public:
    explicit CaseLog(CaseRunner& runner) : runner_(runner) {}

    void receive(MessagePtr& message) override {
        constexpr std::size_t lines_shown = 30;
        constexpr std::size_t longest_line = 2000;
        constexpr std::size_t most_errors = 10'000;
        const std::string_view text = message->bytes();
        const LogLevel level = read_log_line(*message, {}).level;
        if (message->type != MessageType::text || (level == LogLevel::info && text.starts_with("LAUNCH "))) return;
        const std::chrono::duration<double> time = node().clock().now();
        const std::string line = fmt::format("{:.3f} [{}] {}", time.count(), to_text(message->source),
                                             as_log_text(text.substr(0, longest_line)));
        if (level == LogLevel::error && runner_.errors.size() < most_errors) runner_.errors.emplace_back(text);
        if (runner_.options.verbose) return fmt::print("{}\n", line);
        runner_.last_lines.push_back(line);
        if (runner_.last_lines.size() > lines_shown) runner_.last_lines.pop_front();
    }

private:
    CaseRunner& runner_;
};

void copy_text(std::string_view text, std::span<char> to) { to[text.copy(to.data(), to.size() - 1)] = '\0'; }

std::tuple<std::string_view, int, std::string_view> selection(Runner runner) {
    return {runner->options.file, runner->options.first, runner->options.filter};
}

void begin_case(Runner runner, std::string_view name, int next) {
    copy_text(name, runner->outcome.name);
    runner->outcome.next = next;
}

void finish(Runner runner, std::optional<std::string_view> failure) {
    const bool has_begun = runner->outcome.name.front() != '\0';
    runner->failure = failure.value_or("");
    runner->outcome.verdict = failure ? Verdict::failed : has_begun ? Verdict::passed : Verdict::no_case;
}

lua::AwaitReply settle(Runner runner, lua_State* L) {
    runner->settling.push_back(lua::expect_reply(L));
    return {};
}

bool has_in_flight(Runner runner) {
    const net::LinkDelay* delay = runner->link_delay;
    return delay != nullptr &&
           (delay->has_in_flight(net::Direction::to_server) || delay->has_in_flight(net::Direction::to_client));
}

double longest_round_trip(Runner runner) {
    if (runner->link_delay == nullptr) return 0;
    return std::chrono::duration<double>(runner->link_delay->longest_round_trip()).count();
}

lua::AwaitReply crash_game(Runner runner, lua_State* L, std::int64_t after_steps) {
    runner->game.crash(lua::expect_reply(L), after_steps);
    if (runner->link_delay != nullptr) {
        runner->crash_waits_until = runner->clock.now() + runner->link_delay->longest(net::Direction::to_server);
    }
    return {};
}

lua::AwaitReply restart_game(Runner runner, lua_State* L) {
    runner->game.restart(lua::expect_reply(L));
    return {};
}

void set_upgrades(Runner runner, int count) { runner->upgrades = count; }

int count_upgrades(Runner runner) { return runner->upgrades; }

void set_time(Runner runner, std::int64_t since_1970) {
    using std::chrono::seconds;
    runner->clock.start = WallTime(seconds(since_1970) - std::chrono::floor<seconds>(runner->clock.now()));
}

std::optional<std::string_view> logged_error(Runner runner, std::size_t number) {
    if (number - 1 >= runner->errors.size()) return std::nullopt;
    return runner->errors[number - 1];
}

constexpr std::array runner_functions{
    luaL_Reg{"selection", lua::bind<selection>},
    luaL_Reg{"begin_case", lua::bind<begin_case>},
    luaL_Reg{"finish", lua::bind<finish>},
    luaL_Reg{"settle", lua::bind<settle>},
    luaL_Reg{"has_in_flight", lua::bind<has_in_flight>},
    luaL_Reg{"longest_round_trip", lua::bind<longest_round_trip>},
    luaL_Reg{"set_time", lua::bind<set_time>},
    luaL_Reg{"logged_error", lua::bind<logged_error>},
    luaL_Reg{"crash", lua::bind<crash_game>},
    luaL_Reg{"restart", lua::bind<restart_game>},
    luaL_Reg{"set_upgrades", lua::bind<set_upgrades>},
    luaL_Reg{"upgrades", lua::bind<count_upgrades>},
};

Config test_config(const CaseOptions& options) {
    Config config = options.config;
    auto& keys = config.values;
    for (const char* key : {"admin", "daemon", "logger", "watch", "handler_timeout"}) keys.erase(key);
    keys["logservice"] = "skyloom.test_log";
    config.state.test_seed = options.seed;
    if (const auto preload = keys.find("preload"); preload != keys.end()) config.state.test_preload = preload->second;
    keys["preload"] = options.home / "services/testing/test/preload.lua";
    // This key sets the number of agents, which must not depend on the machine.
    keys.try_emplace("thread", "2");
    return config;
}

/// A crash that has steps left lets time pass for delayed requests, or it could never come while one runs.
bool crash_awaits_requests(const CaseRunner& runner) {
    return runner.clock.now() < runner.crash_waits_until && runner.link_delay->has_in_flight(net::Direction::to_server);
}

/// Returns why the case failed, or an empty string.
std::string step_until_finished(CaseRunner& runner) {
    constexpr std::chrono::minutes longest_start(10);
    Node& node = runner.node;
    while (runner.outcome.verdict == Verdict::unfinished && !runner.has_timed_out) {
        runner.game.before_step();
        if (node.exit_status())
            return runner.game.is_starting() ? "the game failed to start" : "the node was shut down";
        if (runner.executor.step() || (!crash_awaits_requests(runner) && runner.game.on_idle())) continue;
        if (!runner.settling.empty()) {
            for (const Caller caller : std::exchange(runner.settling, {})) node.reply(Address::none, caller);
            continue;
        }
        const Milliseconds next = node.alarms().earliest();
        if (!runner.has_game_started && next > longest_start) {
            return "the game's start service waits, and does not return";
        }
        if (next == Alarms::never) return "the test's service has ended";
        runner.clock.elapsed.advance_to(next);
        node.alarms().ring();
        node.names().report_overdue();
    }
    if (!runner.has_timed_out) return runner.failure;
    return fmt::format("it was still running after {} s of real time (--timeout gives it longer)",
                       runner.options.timeout.count());
}

}  // namespace

CaseRunner::CaseRunner(const CaseOptions& given_options, CaseOutcome& given_outcome)
    : options(given_options), outcome(given_outcome), config(test_config(options)) {
    executor.shuffle(options.seed);
    node.add_kind("skyloom.test_log", [this](std::string_view) { return std::make_unique<CaseLog>(*this); });
}

void CaseRunner::add_module(lua::Runtime& runtime) {
    runtime.add_module("skyloom.internal.testing.test.runner", runner_functions, this);
}

void CaseRunner::run(GameProcess::Hooks hooks) {
    game.start(std::move(hooks), [this] {
        has_game_started = true;
        node.launch("snlua", "skyloom.test");
    });
    std::string report = step_until_finished(*this);
    node.close();
    if (report.empty()) return;
    if (!last_lines.empty()) report += "\nThe log ends:";
    for (const std::string& line : last_lines) report += "\n" + line;
    copy_text(report, outcome.report);
    outcome.verdict = Verdict::failed;
}

void CaseRunner::time_out() {
    has_timed_out = true;
    executor.interrupt();
}

}  // namespace skyloom
