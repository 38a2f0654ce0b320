#include "tools/skyloom/test_command.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <set>
#include <sstream>

#include "framework/core/text/error.h"
#include "tools/skyloom/test_case.h"

namespace skyloom {

namespace {

namespace fs = std::filesystem;
using Verdict = CaseOutcome::Verdict;

std::string argument(const Invocation& typed, const std::string& key, const std::string& otherwise) {
    const auto found = typed.arguments.find(key);
    return found != typed.arguments.end() ? found->second : otherwise;
}

std::vector<std::string> lines_of(const std::string& text) {
    std::vector<std::string> lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) lines.push_back(line);
    return lines;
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

/// Each case has a process of its own, so that a crash, `os.exit` or an endless loop fails that case alone.
CaseOutcome run_apart(const CaseOrder& order) {
    void* memory = mmap(nullptr, sizeof(CaseOutcome), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const pid_t child = memory != MAP_FAILED ? (new (memory) CaseOutcome, fork()) : -1;
    if (child < 0) throw Error("cannot start a process for the test: {}", describe_error(errno));
    CaseOutcome& shared = *static_cast<CaseOutcome*>(memory);
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        try {
            run_case(order, shared);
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

struct Tally {
    int passed = 0;
    int failed = 0;
};

/// Each case runs with `repeats` seeds, or until it fails.
void run_file(CaseOrder order, std::uint32_t repeats, Tally& tally) {
    const std::uint32_t first_seed = order.seed;
    for (bool is_first = true; order.first > 0; is_first = false) {
        const auto began = std::chrono::steady_clock::now();
        order.seed = first_seed;
        CaseOutcome outcome = run_apart(order);
        while (outcome.verdict == Verdict::passed && ++order.seed - first_seed < repeats) outcome = run_apart(order);
        if (outcome.verdict == Verdict::no_case) return;
        if (is_first) fmt::print("{}\n", order.file);
        const char* name = outcome.name.front() != '\0' ? outcome.name.data() : "(before any case)";
        if (outcome.verdict == Verdict::passed) {
            ++tally.passed;
            const auto time = std::chrono::ceil<std::chrono::milliseconds>(std::chrono::steady_clock::now() - began);
            fmt::print("  ok    {} ({} ms)\n", name, time.count());
        } else {
            ++tally.failed;
            fmt::print("  FAIL  {} (--seed {})\n", name, order.seed);
            for (const std::string& line : lines_of(outcome.report.data())) fmt::print("        {}\n", line);
        }
        order.first = outcome.next;
    }
}

}  // namespace

int run_tests(const Invocation& typed) {
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    std::vector<std::string> paths = lines_of(argument(typed, "paths", ""));
    for (const std::string& path : paths) {
        if (!fs::exists(path)) throw Error("there is no file or folder {}", path);
    }
    Invocation game = typed;
    if (game.config_file.empty()) game.config_file = nearest_config(paths.empty() ? "." : paths.front());
    game.overrides.insert(game.overrides.begin(), {"database=:memory:", "cluster="});
    CaseOrder order{
        .config = game.read_config(),
        .home = typed.home,
        .filter = argument(typed, "filter", ""),
        .seed = static_cast<std::uint32_t>(std::stoul(argument(typed, "seed", "1"))),
        .timeout = std::chrono::duration<double>(std::stod(argument(typed, "timeout", "60"))),
        .verbose = typed.arguments.contains("verbose"),
    };
    const auto repeats = static_cast<std::uint32_t>(std::stoul(argument(typed, "repeat", "1")));
    if (paths.empty()) paths.push_back(order.config.folder);

    Tally tally;
    for (const std::string& file : find_tests(paths, game.config_file, order.config.folder)) {
        order.file = file;
        run_file(order, repeats, tally);
    }
    if (tally.passed + tally.failed == 0) throw Error(R"(no case has "{}" in its name)", order.filter);
    fmt::print("\n{} passed, {} failed\n", tally.passed, tally.failed);
    return tally.failed > 0 ? 1 : 0;
}

}  // namespace skyloom
