#include "services/skynet/stm/objects.h"

#include "framework/core/text/error.h"

namespace skyloom::stm {

void Object::set(Value value) {
    const std::lock_guard lock(mutex_);
    value_.swap(value);
    ++version_;
}

Value Object::newer_than(std::uint64_t& seen) const {
    // Readers poll, and most find nothing new: they take no lock.
    if (version_ == seen) return nullptr;
    const std::lock_guard lock(mutex_);
    seen = version_;
    return value_;
}

Objects::Id Objects::add(std::shared_ptr<Object> object) {
    const std::lock_guard lock(mutex_);
    objects_.emplace(last_id_ + 1, std::move(object));
    return ++last_id_;
}

void Objects::remove(Id id) {
    const std::lock_guard lock(mutex_);
    objects_.erase(id);
}

std::shared_ptr<Object> Objects::find(Id id) const {
    const std::lock_guard lock(mutex_);
    if (id == 0 || id > last_id_) throw Error("stm.newcopy takes what stm.copy has returned on this node");
    const auto found = objects_.find(id);
    return found != objects_.end() ? found->second : nullptr;
}

}  // namespace skyloom::stm
