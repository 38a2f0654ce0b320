#pragma once

#include <string>

namespace skyloom {

/// Moves the process into the background, with its id in a locked file. The command that was typed returns once the
/// game has started, or with the server's error and status if it could not.
class Daemon {
public:
    /// Returns in the background process only. Throws if another process holds the file.
    explicit Daemon(std::string pid_file);
    Daemon(const Daemon&) = delete;
    Daemon& operator=(const Daemon&) = delete;
    ~Daemon();

    /// Detaches from the terminal, and lets the typed command return. Any thread.
    void report_started() const;

private:
    std::string pid_file_;
    int to_parent_ = -1;
};

}  // namespace skyloom
