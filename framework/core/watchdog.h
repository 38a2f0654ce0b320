#pragma once

#include <cstdint>
#include <vector>

#include "framework/core/address.h"
#include "framework/core/clock.h"

namespace skyloom {

class Node;
class ServiceSlot;

/// Notices a worker that stays in one handler, logs whose it is, and has that service say where it is. One thread.
class Watchdog {
public:
    static constexpr std::chrono::seconds interval{1};
    static constexpr int looks_until_endless = 5;

    explicit Watchdog(Node& node) : node_(node) {}

    /// Call it once each `interval`, with what each worker is running.
    void look(const std::vector<ServiceSlot*>& running);

private:
    struct Sighting {
        Address service = Address::none;
        std::uint64_t message = 0;
        int looks = 0;
        int next_report = looks_until_endless;
    };

    Node& node_;
    std::vector<Sighting> sightings_;
};

}  // namespace skyloom
