#pragma once

#include <map>
#include <mutex>
#include <unordered_map>

#include "framework/core/actor/node.h"
#include "framework/core/actor/packed.h"
#include "framework/core/actor/registry.h"
#include "framework/core/actor/remote_router.h"
#include "framework/core/text/error.h"
#include "services/cluster/stream.h"

namespace skyloom::cluster {

/// Which members get a message.
enum class Delivery : std::uint8_t {
    one,           ///< The route's members take turns.
    one_when_any,  ///< The same, and while there is none, the message waits until its deadline.
    all,           ///< Every other node, whatever the route. Not for calls.
    by_envelope,   ///< As `one`, with the route and the name as the first two values of each message.
};

/// What a proxy stands for: one service of one member, or the service of a given name at the end of a route.
struct Destination {
    /// `none` is this node, whether or not it is a member.
    MemberId member = MemberId::none;
    Address address = Address::none;

    /// As an error names it, such as `node "east"`. members.lua says which members it leads to.
    std::string route;
    std::string name;
    Delivery delivery = Delivery::one;
};

/// A message for a proxy, on its way through the bus's mailbox.
struct Outgoing final : Receipt {
    /// Sets `payload`, and puts the destination that an envelope names in place of the proxy's.
    void read_envelope() {
        PackReader reader(message->bytes());
        if (destination->delivery == Delivery::by_envelope && message->type != MessageType::trace) {
            destination = std::make_shared<const Destination>(
                Destination{.route = std::string(reader.string()), .name = std::string(reader.string())});
        }
        payload = reader.rest();
    }

    Address to = Address::none;
    std::shared_ptr<const Destination> destination;
    MessagePtr message;
    std::string_view payload;
};

/// The local addresses of other nodes' services. They have no mailbox: a message for any of them goes straight into
/// the bus's, so a service's messages keep their order whichever proxies it uses. Any thread.
class Proxies final : public RemoteRouter {
public:
    /// A proxy's top byte differs from that of the node's services.
    Proxies(Node& node, Address bus)
        : node_(node), bus_(bus), top_byte_((static_cast<std::uint32_t>(bus) & ~number_mask) ^ (1U << 30U)) {}

    /// The same route and name always give the same address, which is never freed.
    Address named(std::string_view route, std::string_view name, Delivery delivery) {
        const std::lock_guard lock(mutex_);
        Address& address = named_[{std::string(route), std::string(name)}];
        if (address == Address::none) {
            address = add_locked({.route = std::string(route), .name = std::string(name), .delivery = delivery});
        }
        return address;
    }

    Address add(MemberId member, Address address) {
        const std::lock_guard lock(mutex_);
        return add_locked({.member = member, .address = address});
    }

    void remove(Address proxy) {
        const std::lock_guard lock(mutex_);
        destinations_.erase(proxy);
    }

    /// Null unless that is a proxy.
    std::shared_ptr<const Destination> find(Address address) const {
        if ((static_cast<std::uint32_t>(address) & ~number_mask) != top_byte_) return nullptr;
        const std::lock_guard lock(mutex_);
        const auto found = destinations_.find(address);
        return found != destinations_.end() ? found->second : nullptr;
    }

    bool has(Address address) const override { return find(address) != nullptr; }

    bool post(Address to, IntrusiveQueue<Message>& messages) override {
        const std::shared_ptr<const Destination> destination = find(to);
        if (!destination) return false;
        while (!messages.empty()) {
            auto outgoing = std::make_unique<Outgoing>();
            MessagePtr wrapper = Message::allocate(MessageType::client, Address::none, 0, 0);
            outgoing->to = to;
            outgoing->destination = destination;
            outgoing->message.reset(messages.pop());
            wrapper->receipt = std::move(outgoing);
            if (node_.post(bus_, wrapper)) continue;
            // The sender may hold a lock that the message's receipt would take.
            messages.push(*static_cast<Outgoing&>(*wrapper->receipt).message.release());
            return false;
        }
        return true;
    }

private:
    static constexpr std::uint32_t number_mask = (1U << Registry::harbor_shift) - 1;

    Address add_locked(Destination destination) {
        if (destinations_.size() > number_mask / 2) {
            throw Error("this node has addresses for {} services of other nodes, its limit", destinations_.size());
        }
        auto shared = std::make_shared<const Destination>(std::move(destination));
        while (true) {
            const Address address{top_byte_ | (++last_number_ & number_mask)};
            if (destinations_.try_emplace(address, shared).second) return address;
        }
    }

    Node& node_;
    const Address bus_;
    const std::uint32_t top_byte_;
    mutable std::mutex mutex_;
    std::uint32_t last_number_ = 0;
    std::unordered_map<Address, std::shared_ptr<const Destination>> destinations_;
    std::map<std::pair<std::string, std::string>, Address> named_;
};

}  // namespace skyloom::cluster
