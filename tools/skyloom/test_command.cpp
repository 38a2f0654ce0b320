#include "tools/skyloom/test_command.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <set>
#include <sstream>

#include "framework/core/text/error.h"
#include "services/db/location.h"
#include "services/db/sqlite/sqlite_engine.h"
#include "services/features.h"
#include "services/testing/test/repeatable_order.h"
#include "tools/skyloom/boot.h"

namespace skyloom {

namespace {

namespace fs = std::filesystem;
using Verdict = CaseOutcome::Verdict;

std::string argument(const Invocation& cli, const std::string& key, const std::string& fallback) {
    const auto found = cli.arguments.find(key);
    return found != cli.arguments.end() ? found->second : fallback;
}

std::string nearest_config(const fs::path& path) {
    for (fs::path folder = fs::canonical(path); folder.has_relative_path(); folder = folder.parent_path()) {
        if (fs::is_regular_file(folder / "config.lua")) return fs::proximate(folder / "config.lua");
    }
    throw Error("there is no config.lua in or above {}: go to the game's folder, or give --config",
                fs::canonical(path).string());
}

/// The game's folder, or its config, stands for all its tests.
std::set<std::string> find_tests(const std::vector<std::string>& paths, const fs::path& config, const fs::path& game) {
    std::set<std::string> files;
    for (fs::path path : paths) {
        if (fs::equivalent(path, game) || fs::equivalent(path, config)) path = (game / "tests").lexically_normal();
        if (fs::is_regular_file(path)) files.insert(path);
        if (fs::is_directory(path)) {
            for (const auto& entry : fs::recursive_directory_iterator(path)) {
                const std::string name = entry.path().filename();
                if (name.ends_with("_test.lua") && !name.starts_with('.')) files.insert(entry.path());
            }
        }
        if (files.empty()) throw Error("there is no file *_test.lua under {}", path.string());
    }
    return files;
}

/// For the signal handler.
std::atomic<CaseRunner*> current_runner = nullptr;

void on_alarm(int /*signal*/) {
    current_runner.load()->time_out();
    // If that does not end the case, as when it is stuck in a C function, a second alarm kills the process.
    constexpr unsigned grace_seconds = 5;
    std::signal(SIGALRM, SIG_DFL);
    alarm(grace_seconds);
}

/// A connection that keeps a database in memory from ending with the game, which the case may restart. Else null.
std::unique_ptr<db::Engine> hold_database(const Settings& settings) {
    if (settings.peek("database") != db::sqlite_in_shared_memory) return nullptr;
    return db::location_in(settings).open({}, db::unlimited);
}

/// The body of a case's process.
void run_case(const CaseOptions& options, CaseOutcome& outcome) {
    CaseRunner runner(options, outcome);
    current_runner = &runner;
    std::signal(SIGALRM, on_alarm);
    const auto micros = std::chrono::round<std::chrono::microseconds>(options.timeout).count();
    const itimerval timer{.it_interval = {}, .it_value = {.tv_sec = micros / 1'000'000, .tv_usec = micros % 1'000'000}};
    setitimer(ITIMER_REAL, &timer, nullptr);

    {
        Features features(runner.node, options.home, net::Network::Kind::memory);
        RepeatableOrder repeatable_order(features.runtime(), options.seed);
        runner.add_module(features.runtime());
        runner.link_delay = features.network().link_delay();
        const auto database = hold_database(runner.node.settings());
        runner.run({
            .boot =
                [&](std::function<void()> done) {
                    runner.node.launch(std::make_unique<Boot>(std::move(done)), "boot");
                },
            .reset = [&] { features.reset(); },
        });
    }  // The timer covers their destruction too.
    alarm(0);
    current_runner = nullptr;
}

struct Tally {
    int passed = 0;
    int failed = 0;
};

std::string flags_to_repeat(const CaseOptions& options) {
    const NodeState& state = options.config.state;
    std::string flags = fmt::format("--seed {}", options.seed);
    if (state.latency_ms > 0) flags += fmt::format(" --latency {}", state.latency_ms);
    if (state.jitter_ms > 0) flags += fmt::format(" --jitter {}", state.jitter_ms);
    return flags;
}

/// Each case runs with `repeats` seeds, or until it fails.
void run_file(CaseOptions options, std::uint32_t repeats, Tally& tally) {
    const std::uint32_t first_seed = options.seed;
    for (bool is_first = true; options.first > 0; is_first = false) {
        const auto began = std::chrono::steady_clock::now();
        options.seed = first_seed;
        CaseOutcome outcome = run_in_child(options);
        while (outcome.verdict == Verdict::passed && ++options.seed - first_seed < repeats)
            outcome = run_in_child(options);
        if (outcome.verdict == Verdict::no_case) return;
        if (is_first) fmt::print("{}\n", options.file);
        const char* name = outcome.name.front() != '\0' ? outcome.name.data() : "(before any case)";
        if (outcome.verdict == Verdict::passed) {
            ++tally.passed;
            const auto time = std::chrono::ceil<std::chrono::milliseconds>(std::chrono::steady_clock::now() - began);
            fmt::print("  ok    {} ({} ms)\n", name, time.count());
        } else {
            ++tally.failed;
            fmt::print("  FAIL  {} ({})\n", name, flags_to_repeat(options));
            std::istringstream report(outcome.report.data());
            for (std::string line; std::getline(report, line);) fmt::print("        {}\n", line);
        }
        options.first = outcome.next;
    }
}

}  // namespace

CaseOutcome run_in_child(const CaseOptions& options) {
    void* memory = mmap(nullptr, sizeof(CaseOutcome), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const pid_t child = memory != MAP_FAILED ? (new (memory) CaseOutcome, fork()) : -1;
    if (child < 0) throw Error("cannot start a process for the test: {}", describe_error(errno));
    CaseOutcome& shared = *static_cast<CaseOutcome*>(memory);
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        try {
            run_case(options, shared);
        } catch (const std::exception& error) {
            std::snprintf(shared.report.data(), shared.report.size(), "%s", error.what());
            shared.verdict = Verdict::failed;
        }
        std::exit(0);  // NOLINT(concurrency-mt-unsafe): it has one thread
    }
    int status = 0;
    waitpid(child, &status, 0);
    CaseOutcome outcome = shared;
    munmap(memory, sizeof(CaseOutcome));
    if (outcome.verdict == Verdict::failed || (outcome.verdict != Verdict::unfinished && status == 0)) return outcome;
    const std::string end = WIFEXITED(status)             ? fmt::format("exited with status {}", WEXITSTATUS(status))
                            : WTERMSIG(status) == SIGALRM ? "was stuck past --timeout"
                                                          : fmt::format("crashed: {}", sigdescr_np(WTERMSIG(status)));
    std::snprintf(outcome.report.data(), outcome.report.size(), "the process %s", end.c_str());
    outcome.verdict = Verdict::failed;
    return outcome;
}

Config isolated_config(Invocation game) {
    game.overrides.insert(game.overrides.begin(), {"database=:memory:", "cluster="});
    Config config = game.read_config();
    if (std::string& database = config.values["database"]; database == db::sqlite_in_memory) {
        database = db::sqlite_in_shared_memory;
    }
    return config;
}

int run_tests(const Invocation& cli) {
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    std::vector<std::string> paths = cli.paths;
    for (const std::string& path : paths) {
        if (!fs::exists(path)) throw Error("there is no file or folder {}", path);
    }
    Invocation game = cli;
    if (game.config_file.empty()) game.config_file = nearest_config(paths.empty() ? "." : paths.front());
    CaseOptions options{
        .config = isolated_config(game),
        .home = cli.home,
        .filter = argument(cli, "filter", ""),
        .seed = static_cast<std::uint32_t>(std::stoul(argument(cli, "seed", "1"))),
        .timeout = std::chrono::duration<double>(std::stod(argument(cli, "timeout", "60"))),
        .verbose = cli.arguments.contains("verbose"),
    };
    const auto repeats = static_cast<std::uint32_t>(std::stoul(argument(cli, "repeat", "1")));
    if (paths.empty()) paths.push_back(options.config.folder);

    Tally tally;
    for (const std::string& file : find_tests(paths, game.config_file, options.config.folder)) {
        options.file = file;
        run_file(options, repeats, tally);
    }
    if (tally.passed + tally.failed == 0) throw Error(R"(no case has "{}" in its name)", options.filter);
    fmt::print("\n{} passed, {} failed\n", tally.passed, tally.failed);
    return tally.failed > 0 ? 1 : 0;
}

}  // namespace skyloom
