#include "framework/core/scheduler/flush_scope.h"

#include <utility>

namespace skyloom {

namespace {

thread_local FlushScope* innermost_scope = nullptr;

}  // namespace

// It may be listed in several scopes at once, so that one thread's long turn never delays another's output.
void Flushable::flush_soon() {
    FlushScope* scope = innermost_scope;
    if (scope == nullptr) {
        flush();
    } else if (waits_in_.load(std::memory_order_relaxed) != scope) {
        scope->waiting_.push_back(shared_from_this());
        waits_in_.store(scope, std::memory_order_relaxed);
    }
}

FlushScope::FlushScope() : outer_(std::exchange(innermost_scope, this)) {}

FlushScope::~FlushScope() {
    flush();
    innermost_scope = outer_;
}

void FlushScope::flush_waiting() {
    // A flush may add to the list.
    for (std::size_t i = 0; i < waiting_.size(); ++i) {  // NOLINT(modernize-loop-convert)
        const std::shared_ptr<Flushable> output = std::move(waiting_[i]);
        output->waits_in_.store(nullptr, std::memory_order_relaxed);
        output->flush();
    }
    waiting_.clear();
}

}  // namespace skyloom
