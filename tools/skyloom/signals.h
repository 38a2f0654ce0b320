#pragma once

#include <thread>

namespace skyloom {

class Node;

/// While it lives, SIGTERM and SIGINT shut the node down, a repeated Ctrl-C ends it at once, and SIGHUP reopens its
/// log file. A process has one at most.
class Signals {
public:
    explicit Signals(Node& node);
    ~Signals();

private:
    std::thread thread_;
};

}  // namespace skyloom
