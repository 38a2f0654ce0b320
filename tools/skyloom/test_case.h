#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>

#include "framework/core/actor/settings.h"

namespace skyloom {

/// Which case to run, and how.
struct CaseOrder {
    Config config;
    std::filesystem::path home;
    std::string file;
    /// The first case from this number on whose name holds `filter`.
    int first = 1;
    std::string filter;
    std::uint32_t seed = 1;
    /// In real time.
    std::chrono::duration<double> timeout{};
    /// Print the log as it is written.
    bool verbose = false;
};

/// What became of it. It owns no memory, since two processes share it. Texts that do not fit are cut.
struct CaseOutcome {
    enum class Verdict { unfinished, no_case, passed, failed };

    Verdict verdict = Verdict::unfinished;
    /// The number of the file's next case that the filter lets through, or 0.
    int next = 0;
    /// Empty until the file has loaded.
    std::array<char, 512> name{};
    std::array<char, std::size_t{64} << 10U> report{};
};

/// Starts the game on a node with a virtual clock and a network in memory, and runs one case against it. It takes
/// over SIGALRM, so give it a process of its own.
void run_case(CaseOrder order, CaseOutcome& outcome);

}  // namespace skyloom
