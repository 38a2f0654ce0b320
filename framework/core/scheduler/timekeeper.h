#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

namespace skyloom {

class Node;
class Scheduler;
class Watchdog;

/// The thread that rings a node's alarms, runs its watchdog, and each second sees to its memory. Any thread.
class Timekeeper {
public:
    Timekeeper(Node& node, Scheduler& scheduler);
    ~Timekeeper();

    void alarms_changed();

private:
    void run(Node& node, Scheduler& scheduler, Watchdog& watchdog);

    std::mutex mutex_;
    std::condition_variable changed_;
    bool has_changed_ = false;
    bool stopping_ = false;
    std::thread thread_;
};

}  // namespace skyloom
