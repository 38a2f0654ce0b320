#include "tools/skyloom/test_case.h"

#include <fmt/core.h>
#include <sys/time.h>
#include <unistd.h>

#include <csignal>
#include <deque>

#include "framework/core/actor/names.h"
#include "framework/core/actor/node.h"
#include "framework/core/log/log_line.h"
#include "framework/core/scheduler/alarms.h"
#include "framework/core/scheduler/stepped_executor.h"
#include "framework/lua/binding/binding.h"
#include "framework/lua/loading/runtime.h"
#include "services/features.h"
#include "services/testing/test/repeatable_order.h"
#include "tools/skyloom/boot.h"

namespace skyloom {

namespace {

using Verdict = CaseOutcome::Verdict;
using std::chrono::seconds;

/// The virtual clock, with a date that a test can set while no time passes.
class Calendar final : public Clock {
public:
    explicit Calendar(const Clock& elapsed) : elapsed_(elapsed) {}

    Nanoseconds now() const override { return elapsed_.now(); }
    WallTime started_at() const override { return started_at_; }

    void set(seconds since_1970) { started_at_ = WallTime(since_1970 - std::chrono::floor<seconds>(now())); }

private:
    const Clock& elapsed_;
    /// Noon UTC on 1 January 2025.
    WallTime started_at_{seconds(1'735'732'800)};
};

/// What the case's service and the loop that steps the node share.
struct Trial {
    const CaseOrder& order;
    CaseOutcome& outcome;
    VirtualClock elapsed = VirtualClock();
    Calendar calendar{elapsed};
    SteppedExecutor executor{elapsed};
    /// They wait until nothing else can run.
    std::vector<Caller> settling;
    std::deque<std::string> last_lines;
    std::vector<std::string> errors;
    std::string failure;
    std::atomic<bool> is_overdue = false;
};

class TrialLog final : public Service {
public:
    explicit TrialLog(Trial& trial) : trial_(trial) {}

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
        if (trial_.order.verbose) fmt::print("{}\n", line);
        if (level == LogLevel::error && trial_.errors.size() < most_errors) {
            trial_.errors.emplace_back(text);
        }
        trial_.last_lines.push_back(line);
        if (trial_.last_lines.size() > lines_shown) trial_.last_lines.pop_front();
    }

private:
    Trial& trial_;
};

void copy_text(std::string_view text, std::span<char> to) { to[text.copy(to.data(), to.size() - 1)] = '\0'; }

using OfTrial = lua::Context<Trial>;

std::tuple<std::string_view, int, std::string_view> wanted(OfTrial trial) {
    return {trial->order.file, trial->order.first, trial->order.filter};
}

void begin(OfTrial trial, std::string_view name, int next) {
    copy_text(name, trial->outcome.name);
    trial->outcome.next = next;
}

void finish(OfTrial trial, std::optional<std::string_view> failure) {
    const bool has_begun = trial->outcome.name.front() != '\0';
    trial->failure = failure.value_or("");
    trial->outcome.verdict = failure ? Verdict::failed : has_begun ? Verdict::passed : Verdict::no_case;
}

lua::AwaitReply settle(OfTrial trial, lua_State* L) {
    trial->settling.push_back(lua::expect_reply(L));
    return {};
}

void set_time(OfTrial trial, std::int64_t since_1970) { trial->calendar.set(seconds(since_1970)); }

std::optional<std::string_view> logged_error(OfTrial trial, std::size_t number) {
    if (number - 1 >= trial->errors.size()) return std::nullopt;
    return trial->errors[number - 1];
}

constexpr std::array trial_functions{
    luaL_Reg{"wanted", lua::bind<wanted>},     luaL_Reg{"begin", lua::bind<begin>},
    luaL_Reg{"finish", lua::bind<finish>},     luaL_Reg{"settle", lua::bind<settle>},
    luaL_Reg{"set_time", lua::bind<set_time>}, luaL_Reg{"logged_error", lua::bind<logged_error>},
};

/// For the signal handler.
std::atomic<Trial*> timed_trial = nullptr;

void on_alarm(int /*signal*/) {
    // If the interrupt does not end it, as in a C function, the second alarm ends the process.
    constexpr unsigned last_chance = 5;
    Trial& trial = *timed_trial;
    trial.is_overdue = true;
    trial.executor.interrupt();
    std::signal(SIGALRM, SIG_DFL);
    alarm(last_chance);
}

void adapt_config(CaseOrder& order) {
    auto& keys = order.config.values;
    for (const char* key : {"admin", "daemon", "logger", "watch", "handler_timeout"}) keys.erase(key);
    keys["logservice"] = "skyloom.test_log";
    order.config.state.test_seed = order.seed;
    if (const auto games = keys.find("preload"); games != keys.end()) order.config.state.test_preload = games->second;
    keys["preload"] = order.home / "services/testing/test/preload.lua";
    // It sets the number of agents, which must not depend on the machine.
    keys.try_emplace("thread", "2");
}

/// Gives the reason if the case cannot come to an end.
std::string step_to_the_end(Trial& trial, Node& node) {
    constexpr std::chrono::minutes longest_start(10);
    bool has_started = false;
    node.launch(std::make_unique<Boot>([&] {
                    has_started = true;
                    node.launch("snlua", "skyloom.test");
                }),
                "boot");
    while (trial.outcome.verdict == Verdict::unfinished && !trial.is_overdue) {
        if (node.exit_status()) return has_started ? "the node was shut down" : "the game failed to start";
        if (trial.executor.step()) continue;
        if (!trial.settling.empty()) {
            for (const Caller caller : std::exchange(trial.settling, {})) node.reply(Address::none, caller);
            continue;
        }
        const Milliseconds next = node.alarms().earliest();
        if (!has_started && next > longest_start) return "the game's start service waits, and does not return";
        if (next == Alarms::never) return "the test's service has ended";
        trial.elapsed.advance_to(next);
        node.alarms().ring();
        node.names().report_overdue();
    }
    if (!trial.is_overdue) return trial.failure;
    return fmt::format("it was still running after {} s of real time (--timeout gives it longer)",
                       trial.order.timeout.count());
}

}  // namespace

void run_case(CaseOrder order, CaseOutcome& outcome) {
    adapt_config(order);
    Trial trial{order, outcome};
    trial.executor.shuffle(order.seed);
    timed_trial = &trial;
    std::signal(SIGALRM, on_alarm);
    const auto micros = std::chrono::round<std::chrono::microseconds>(order.timeout).count();
    const itimerval timer{.it_interval = {}, .it_value = {.tv_sec = micros / 1'000'000, .tv_usec = micros % 1'000'000}};
    setitimer(ITIMER_REAL, &timer, nullptr);

    Node node(order.config, trial.calendar, trial.executor);
    node.add_kind("skyloom.test_log", [&](std::string_view) { return std::make_unique<TrialLog>(trial); });
    Features features(node, order.home, net::Network::Kind::memory);
    RepeatableOrder repeatable_order(features.runtime(), order.seed);
    features.runtime().add_module("skyloom.internal.testing.test.trial", trial_functions, &trial);
    std::string report = step_to_the_end(trial, node);
    node.close();
    if (!report.empty()) {
        if (!trial.last_lines.empty() && !order.verbose) report += "\nThe log ends:";
        for (const std::string& line : trial.last_lines) report += order.verbose ? "" : "\n" + line;
        copy_text(report, outcome.report);
        outcome.verdict = Verdict::failed;
    }
    alarm(0);
    timed_trial = nullptr;
}

}  // namespace skyloom
