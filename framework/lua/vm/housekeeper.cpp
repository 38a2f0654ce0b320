#include "framework/lua/vm/housekeeper.h"

#include "framework/core/actor/node.h"
#include "framework/core/actor/packed.h"
#include "framework/core/actor/service_slot.h"
#include "framework/lua/vm/internals/functions.h"

namespace skyloom::lua {

namespace {

constexpr int start_allowance_kib = 2048;
constexpr int small_start_kib = 16;

}  // namespace

// A negative step delays the next collection by that many KiB.
std::size_t Housekeeper::before_start(lua_State* L) {
    lua_gc(L, LUA_GCSTEP, -start_allowance_kib);
    return vm_.memory();
}

void Housekeeper::after_start(lua_State* L, std::size_t memory_before) {
    const std::size_t grown_kib = (std::max(vm_.memory(), memory_before) - memory_before) >> 10U;
    if (lua_gc(L, LUA_GCISRUNNING) != 1 || grown_kib >= start_allowance_kib) return;
    grown_kib < small_start_kib ? lua_gc(L, LUA_GCSTEP, start_allowance_kib - small_start_kib)
                                : lua_gc(L, LUA_GCCOLLECT);
}

void Housekeeper::set_timer() {
    if (std::exchange(has_timer_, true)) return;
    messages_before_ = static_cast<std::uint32_t>(service_.slot().messages.get());
    service_.set_timer(Milliseconds(cycles_owed_ > 0 ? 10 : 1000), session);
}

bool Housekeeper::handle(const Message& response) {
    if (response.session == session) {
        tidy();
    } else if (response.session == replaced_session) {
        note_replaced(static_cast<std::size_t>(PackReader(response.bytes()).integer()));
    } else {
        return false;
    }
    return true;
}

void Housekeeper::tidy() {
    has_timer_ = false;
    const std::size_t before = vm_.memory();
    const bool pools_have_shrunk = cycles_owed_ == 0 && dispatcher_.trim();
    if (lua_gc(vm_.main(), LUA_GCISRUNNING) == 0) {
        may_have_dropped_ = false;
        largest_message_ = 0;
        cycles_owed_ = 0;
        replaced_bytes_ = 0;
    } else {
        // Lua puts finalizers off while it has no memory to call them, and one may be all that a caller waits for.
        const LiftedLimit lifted(vm_);
        collect(pools_have_shrunk);
        if (cycles_owed_ == 0 && held_requests_ > 0 && has_finalizers_due(vm_.main())) may_have_dropped_ = true;
    }
    if (vm_.memory() < before) service_.node().note_freed_payloads(before - vm_.memory());
    dispatcher_.drain();
    if (cycles_owed_ > 0 || has_work()) set_timer();
}

void Housekeeper::note_replaced(std::size_t bytes) {
    replaced_bytes_ += bytes;
    if (holds_much_replaced()) set_timer();
}

void Housekeeper::collect_if_swamped(lua_State* L) {
    constexpr std::size_t slack = std::size_t{16} << 20U;
    if (replaced_bytes_ < slack + 4 * vm_.memory() || lua_gc(L, LUA_GCISRUNNING) != 1) return;
    // What the handler still uses may be dropped later, so the timer's collection stays due.
    replaced_bytes_ = std::max(vm_.memory(), least_replaced);
    lua_gc(L, LUA_GCCOLLECT);
}

// A full collection takes time in proportion to the heap, so it waits for one quiet second for each 4 MiB.
void Housekeeper::collect(bool pools_have_shrunk) {
    constexpr std::size_t cheap_heap = std::size_t{2} << 20U;
    constexpr std::size_t heap_per_quiet_second = std::size_t{4} << 20U;
    constexpr std::uint32_t most_when_quiet = 10;
    if (cycles_owed_ == 0 && holds_much_replaced()) {
        service_.node().note_freed_payloads(std::exchange(replaced_bytes_, 0));
        cycles_owed_ = 2;
    }
    if (cycles_owed_ > 0) return step_cycle();
    const bool is_quiet =
        static_cast<std::uint32_t>(service_.slot().messages.get()) - messages_before_ <= most_when_quiet;
    const std::size_t large_garbage = is_quiet ? std::exchange(largest_message_, 0) : 0;
    quiet_seconds_ = may_have_dropped_ ? quiet_seconds_ + (is_quiet ? 1 : 0) : 0;
    if (!pools_have_shrunk && !may_have_dropped_ && large_garbage == 0) return;

    if (vm_.memory() < cheap_heap + 4 * large_garbage) {
        may_have_dropped_ = false;
        lua_gc(vm_.main(), LUA_GCCOLLECT);
    } else if (pools_have_shrunk || quiet_seconds_ * heap_per_quiet_second >= vm_.memory()) {
        // A cycle that is under way may have marked what has been dropped since, so it takes two.
        cycles_owed_ = std::exchange(may_have_dropped_, false) ? 2 : 0;
        quiet_seconds_ = 0;
        step_cycle();
    } else {
        // The generational collector takes the young objects.
        lua_gc(vm_.main(), LUA_GCSTEP, 0);
    }
}

// The incremental collector is stepped, to avoid a pause. Switching back to the generational one runs a full cycle.
void Housekeeper::step_cycle() {
    lua_State* L = vm_.main();
    if (lua_gc(L, LUA_GCINC, 0, 0, 0) == LUA_GCGEN) {
        lua_gc(L, LUA_GCGEN, 0, 0);
        cycles_owed_ = 0;
    } else if (cycles_owed_ > 0) {
        cycles_owed_ -= lua_gc(L, LUA_GCSTEP, 0);
    }
}

// Collects a burst's garbage while it is still in the CPU's cache. Among many small services it is evicted by the next
// turn, and sweeping then takes several times as long.
void Housekeeper::collect_after_burst(bool has_more) {
    constexpr std::uint32_t long_burst = 8;
    constexpr std::size_t small_heap = std::size_t{256} << 10U;
    constexpr std::size_t least_garbage = 1024;
    const std::size_t memory = vm_.memory();
    if (burst_length_++ == 0) memory_before_burst_ = memory;
    if (has_more || std::exchange(burst_length_, 0) < long_burst) return;
    if (memory > small_heap || memory < memory_before_burst_ + least_garbage) return;
    lua_State* L = vm_.main();
    if (!service_.node().is_alive(service_.address()) || lua_gc(L, LUA_GCISRUNNING) == 0) return;
    // A step of size 0 would never grow into a major collection.
    lua_gc(L, LUA_GCSTEP, static_cast<int>(memory >> 10U));
    dispatcher_.drain();
}

}  // namespace skyloom::lua
