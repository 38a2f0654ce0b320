#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "framework/core/actor/message.h"
#include "framework/core/scheduler/clock.h"

namespace skyloom {

class Node;

/// The names of a node's services. A name stays with its first owner until that ends, so a sender may keep using
/// the address that it found until a send to it fails. Any thread.
class Names {
public:
    /// A message that has waited this long for its name is logged.
    static constexpr Milliseconds warn_after{3000};

    explicit Names(Node& node) : node_(node) {}

    /// False if the name is taken or the service has ended. Messages that waited for the name are delivered.
    bool add(std::string_view name, Address owner);
    /// `Address::none` if nobody has it.
    Address find(std::string_view name) const;

    /// Sends to the name's owner and returns its address. If the name has never had an owner and has no leading dot,
    /// queues the message and returns `Address::none`. Otherwise returns nothing, and leaves `message` as it is.
    std::optional<Address> post(std::string_view name, MessagePtr& message);

    /// Fails the calls of `caller` that wait for the name.
    void fail_waiting(std::string_view name, Address caller);

    // For the node.
    void remove_all(Address owner);
    void report_overdue();
    void drop_waiting();
    /// Keeps only the names of living services.
    void reset();

private:
    struct Waiting {
        std::vector<MessagePtr> messages;
        Nanoseconds since{};
        bool reported = false;
    };

    Address find_living(std::string_view name) const;

    Node& node_;
    mutable std::mutex mutex_;
    std::map<std::string, Address, std::less<>> owners_;
    std::unordered_map<Address, std::vector<std::string>> by_owner_;
    /// Names without a dot that have had an owner. Past a limit they are all forgotten.
    std::set<std::string, std::less<>> ended_;
    std::map<std::string, Waiting, std::less<>> waiting_;
};

}  // namespace skyloom
