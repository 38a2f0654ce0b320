#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "framework/core/actor/address.h"

namespace skyloom {
class Node;
}

namespace skyloom::lua {
class Runtime;
}

namespace skyloom::db {

/// Provides the service `skyloom.db`, which starts on first use, and the module that finds it. Any thread.
class Database {
public:
    Database(Node& node, lua::Runtime& runtime);

    /// Launches the service unless it is running.
    Address address();

    /// For as long as it lives, `agent` gets the "lua" message ("mail", {player, ...}) after letters are committed.
    void watch_mail(Address agent);
    void announce_mail(Address source, std::span<const std::int64_t> recipients);

private:
    Node& node_;
    std::mutex mutex_;
    std::mutex watchers_mutex_;
    std::vector<Address> watchers_;
};

}  // namespace skyloom::db
