#include "framework/core/registry.h"

#include "framework/core/error.h"

namespace skyloom {

namespace {

constexpr std::uint32_t number_mask = (1U << Registry::harbor_shift) - 1;
constexpr std::size_t first_table_size = 64;

}  // namespace

Registry::Registry(Node& node, std::uint8_t harbor) : node_(node), harbor_bits_(std::uint32_t{harbor} << harbor_shift) {
    table_ = &tables_.emplace_back(first_table_size);
}

ServiceSlot& Registry::add(std::unique_ptr<Service> service, std::string label, Caller starter) {
    const std::lock_guard lock(mutex_);
    if (closed_) throw Error("cannot start {}: the node is closing", label);
    const std::size_t count = slots_.size() - spare_.size();
    if (count > number_mask / 2) throw Error("cannot start {}: the node has {} services, its limit", label, count);
    if (count * 2 >= tables_.back().size()) grow();
    Table& table = tables_.back();
    const std::size_t mask = table.size() - 1;
    do {
        last_number_ = (last_number_ + 1) & number_mask;
    } while (last_number_ == 0 || table[last_number_ & mask].load() != nullptr);

    if (spare_.empty()) spare_.push_back(&slots_.emplace_back(node_));
    ServiceSlot& slot = *spare_.back();
    slot.open(Address{harbor_bits_ | last_number_}, std::move(service), std::move(label), starter);
    spare_.pop_back();
    table[last_number_ & mask] = &slot;
    return slot;
}

// Addresses that differ in their low bits still differ when one more bit is looked at.
void Registry::grow() {
    const Table& old = tables_.back();
    Table& table = tables_.emplace_back(old.size() * 2);
    for (ServiceSlot* slot : old) {
        if (slot != nullptr) table[static_cast<std::uint32_t>(slot->address()) & (table.size() - 1)] = slot;
    }
    table_ = &table;
}

void Registry::remove(ServiceSlot& slot) {
    const std::lock_guard lock(mutex_);
    Table& table = tables_.back();
    table[static_cast<std::uint32_t>(slot.address()) & (table.size() - 1)] = nullptr;
    spare_.push_back(&slot);
}

void Registry::close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
}

std::size_t Registry::size() const {
    const std::lock_guard lock(mutex_);
    return slots_.size() - spare_.size();
}

void Registry::for_each(const std::function<void(ServiceSlot&)>& visit) const {
    const std::lock_guard lock(mutex_);
    for (ServiceSlot* slot : tables_.back()) {
        if (slot != nullptr) visit(*slot);
    }
}

bool Registry::with(Address address, const std::function<void(ServiceSlot&)>& visit) const {
    const std::lock_guard lock(mutex_);
    ServiceSlot* slot = find(address);
    if (slot == nullptr || slot->address() != address) return false;
    visit(*slot);
    return true;
}

}  // namespace skyloom
