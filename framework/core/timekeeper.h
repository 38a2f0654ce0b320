#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

namespace skyloom {

class Node;
class Scheduler;

/// The thread that rings a node's alarms and runs its watchdog. It sleeps between the two. Any thread.
class Timekeeper {
public:
    Timekeeper(Node& node, const Scheduler& scheduler);
    ~Timekeeper();

    void alarms_changed();

private:
    void run(Node& node, const Scheduler& scheduler);

    std::mutex mutex_;
    std::condition_variable changed_;
    bool has_changed_ = false;
    bool stopping_ = false;
    std::thread thread_;
};

}  // namespace skyloom
