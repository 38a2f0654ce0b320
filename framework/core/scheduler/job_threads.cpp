#include "framework/core/scheduler/job_threads.h"

#include <pthread.h>

namespace skyloom {

JobThreads::JobThreads(const std::string& name, int threads) {
    constexpr std::size_t longest_name = 15;
    for (int i = 0; i < threads; ++i) {
        threads_.emplace_back([this, title = name.substr(0, longest_name)] {
            pthread_setname_np(pthread_self(), title.c_str());
            run();
        });
    }
}

JobThreads::~JobThreads() {
    {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
    }
    posted_.notify_all();
    for (std::thread& thread : threads_) thread.join();
}

void JobThreads::post(std::function<void()> job) {
    {
        const std::lock_guard lock(mutex_);
        jobs_.push_back(std::move(job));
    }
    posted_.notify_one();
}

void JobThreads::run() {
    while (true) {
        std::unique_lock lock(mutex_);
        posted_.wait(lock, [this] { return stopping_ || !jobs_.empty(); });
        if (jobs_.empty()) return;
        const std::function<void()> job = std::move(jobs_.front());
        jobs_.pop_front();
        lock.unlock();
        job();
    }
}

}  // namespace skyloom
