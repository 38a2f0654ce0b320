#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "framework/core/actor/remote_router.h"
#include "framework/core/actor/service_slot.h"

namespace skyloom {

/// Finds a service's slot by its address, without a lock. Any thread.
class Registry {
public:
    static constexpr unsigned harbor_shift = 24;

    Registry(Node& node, std::uint8_t harbor);

    /// The address's slot, or null. The slot may have been reused: its mailbox knows the present owner.
    ServiceSlot* find(Address address) const {
        const Table& table = *table_.load(std::memory_order_acquire);
        return table[static_cast<std::uint32_t>(address) & (table.size() - 1)].load(std::memory_order_acquire);
    }

    /// Null outside a cluster. Once set, the router must live until the node has closed.
    RemoteRouter* remote_router() const { return remote_router_.load(std::memory_order_acquire); }
    void set_remote_router(RemoteRouter& router) { remote_router_ = &router; }

    /// Assigns an address. The caller must schedule the slot. Throws when full or closed.
    ServiceSlot& add(std::unique_ptr<Service> service, std::string label, Caller starter);
    /// Once the slot's service is destroyed.
    void remove(ServiceSlot& slot);
    /// No more can be added.
    void close();
    bool closed() const { return closed_; }

    /// Includes the services that have ended but are not yet destroyed.
    std::size_t size() const;
    /// Both hold the lock while they visit, and visit the services that `size` counts.
    void for_each(const std::function<void(ServiceSlot&)>& visit) const;
    bool with(Address address, const std::function<void(ServiceSlot&)>& visit) const;

    struct Work {
        Nanoseconds cpu_time{};
        std::uint64_t messages = 0;
    };
    using WorkByKind = std::map<std::string, Work, std::less<>>;

    /// The totals of all services, including ended ones, by `ServiceSlot::kind`. Kinds past the 200th are "(other)".
    WorkByKind work_by_kind();

private:
    /// Indexed by an address's low bits. An address is skipped if its place is taken.
    using Table = std::vector<std::atomic<ServiceSlot*>>;

    void grow();
    /// Needs the lock.
    WorkByKind::iterator kind_of(const ServiceSlot& slot);

    std::atomic<Table*> table_;
    std::atomic<RemoteRouter*> remote_router_ = nullptr;
    std::atomic<bool> closed_ = false;
    alignas(64) mutable std::mutex mutex_;
    Node& node_;
    std::uint32_t harbor_bits_;
    std::uint32_t last_number_ = 0;
    /// Outgrown tables stay, since a sender may still be reading one.
    std::deque<Table> tables_;
    std::deque<ServiceSlot> slots_;
    std::vector<ServiceSlot*> spare_;
    WorkByKind work_of_ended_;
};

}  // namespace skyloom
