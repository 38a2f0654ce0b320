#pragma once

#include <mutex>

#include "framework/core/address.h"

namespace skyloom {
class Node;
}

namespace skyloom::lua {
class Runtime;
}

namespace skyloom::db {

/// Gives a node the service `skyloom.db`, which starts on first use, and the module that finds it. Any thread.
class Database {
public:
    Database(Node& node, lua::Runtime& runtime);

    /// Launches the service unless it runs.
    Address address();

private:
    Node& node_;
    std::mutex mutex_;
};

}  // namespace skyloom::db
