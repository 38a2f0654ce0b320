#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <string>

#include "framework/core/actor/service.h"
#include "framework/core/log/log_file.h"
#include "framework/core/log/log_repeats.h"
#include "framework/core/scheduler/executor.h"

namespace skyloom {

class Settings;

/// The service that writes `text` messages to the standard output or to a file, on a thread of its own.
/// A `system` message makes it reopen the file after a rotation. Its one `lua` command, "recent", returns its counts
/// and the latest warnings and errors: those of one service, if an address follows.
class Logger final : public Service {
public:
    /// An empty path means the standard output. Throws if the file cannot be opened, or on a bad setting.
    Logger(const std::string& path, const Settings& settings);

    void start(Caller starter) override;
    void receive(MessagePtr& message) override;
    void stop() override;

private:
    enum Timer : Session { gathering = 1, folding };

    void answer_recent(Caller caller, Address only) const;
    void take(const LogLine& line);
    void append(const LogLine& line);
    void report_floods();
    void report_losses();
    void hand_over();

    bool is_json_;
    bool shows_time_;
    /// Only `writer_` may use it after the start.
    LogFile file_;
    LogRepeats repeats_;
    std::array<std::int64_t, 4> lines_by_level_{};
    std::string unwritten_;
    std::int64_t unwritten_lines_ = 0;
    /// Bytes that the writer has been given and has not finished with.
    std::atomic<std::size_t> backlog_ = 0;
    std::atomic<std::int64_t> lost_lines_ = 0;
    std::int64_t reported_losses_ = 0;
    bool is_gathering_ = false;
    bool is_folding_ = false;
    std::unique_ptr<JobQueue> writer_;
};

}  // namespace skyloom
