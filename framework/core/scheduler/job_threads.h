#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "framework/core/scheduler/executor.h"

namespace skyloom {

/// A job queue on threads of its own. Any thread.
class JobThreads final : public JobQueue {
public:
    JobThreads(const std::string& name, int threads);
    ~JobThreads() override;

    void post(std::function<void()> job) override;

private:
    void run();

    std::mutex mutex_;
    std::condition_variable posted_;
    std::deque<std::function<void()>> jobs_;
    bool stopping_ = false;
    std::vector<std::thread> threads_;
};

}  // namespace skyloom
