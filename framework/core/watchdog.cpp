#include "framework/core/watchdog.h"

#include <fmt/core.h>

#include "framework/core/node.h"
#include "framework/core/registry.h"

namespace skyloom {

void Watchdog::look(const std::vector<ServiceSlot*>& running) {
    sightings_.resize(running.size());
    for (std::size_t worker = 0; worker < running.size(); ++worker) {
        Sighting& last = sightings_[worker];
        const ServiceSlot* slot = running[worker];
        const Sighting now = slot != nullptr ? Sighting{slot->address(), slot->messages.get()} : Sighting{};
        if (slot == nullptr || now.service != last.service || now.message != last.message) {
            last = now;
            continue;
        }
        const bool reports = ++last.looks == last.next_report;
        if (reports) {
            last.next_report *= 2;
            std::string label;
            node_.registry().with(last.service, [&](ServiceSlot& found) {
                found.endless.set(true);
                label = found.label();
            });
            node_.log(last.service, fmt::format("{} may be in an endless loop: it has been on one message for {} s",
                                                label, last.looks * interval.count()));
        }
        // A service that has been killed cannot end, or fail its callers, until its handler is made to.
        if (reports || !node_.is_alive(last.service)) node_.executor().probe(last.service);
    }
}

}  // namespace skyloom
