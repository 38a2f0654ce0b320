#pragma once

#include <cstdio>
#include <memory>
#include <string>

#include "framework/core/executor.h"
#include "framework/core/service.h"

namespace skyloom {

/// The service that writes `text` messages to the standard output or to a file, on a thread of its own.
/// A `system` message has it open the file again, after the file was rotated.
class Logger final : public Service {
public:
    /// An empty path means the standard output. Throws if the file cannot be opened.
    explicit Logger(std::string path);

    void start(Caller starter) override;
    void receive(MessagePtr& message) override;
    void stop() override;

private:
    void hand_over();
    void write(const std::string& lines);
    void reopen();

    std::string path_;
    /// The writer's, once it runs.
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
    std::string unwritten_;
    bool is_gathering_ = false;
    std::unique_ptr<JobQueue> writer_;
};

}  // namespace skyloom
