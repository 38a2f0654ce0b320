#include "framework/core/actor/registry.h"

#include "framework/core/text/error.h"

namespace skyloom {

namespace {

constexpr std::uint32_t number_mask = (1U << Registry::harbor_shift) - 1;
constexpr std::size_t first_table_size = 64;
constexpr std::size_t most_service_kinds = 200;

void add_work(Registry::Work& work, const ServiceSlot& slot) {
    work.cpu_time += slot.cpu_time.get();
    work.messages += slot.messages.get();
}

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

// No collision is possible: addresses that differ in their low bits still differ with one more bit.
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
    add_work(kind_of(slot)->second, slot);
}

Registry::WorkByKind::iterator Registry::kind_of(const ServiceSlot& slot) {
    const std::string_view kind = slot.kind();
    if (const auto found = work_of_ended_.find(kind); found != work_of_ended_.end()) return found;
    return work_of_ended_.try_emplace(std::string(work_of_ended_.size() < most_service_kinds ? kind : "(other)")).first;
}

Registry::WorkByKind Registry::work_by_kind() {
    const std::lock_guard lock(mutex_);
    WorkByKind all = work_of_ended_;
    for (const ServiceSlot* slot : tables_.back()) {
        if (slot != nullptr) add_work(all[kind_of(*slot)->first], *slot);
    }
    return all;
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
