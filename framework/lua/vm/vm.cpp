#include "framework/lua/vm/vm.h"

#include <fmt/core.h>

#include <algorithm>
#include <new>
#include <utility>

#include "framework/core/actor/service_slot.h"
#include "framework/core/memory/block_cache.h"

namespace skyloom::lua {

void compact_kept(lua_State* L, Kept table) {
    lua_newtable(L);
    push_kept(L, table);
    for (lua_pushnil(L); lua_next(L, -2) != 0;) {
        lua_pushvalue(L, -2);
        lua_insert(L, -2);
        lua_rawset(L, -5);
    }
    lua_pop(L, 1);
    set_kept(L, table);
}

void Vm::open() {
    main_ = lua_newstate(allocate, this);
    if (main_ == nullptr) throw std::bad_alloc();
    holds_.attach(main_);
    lua_setwarnf(main_, log_warning, this);
}

void Vm::close() {
    if (main_ == nullptr) return;
    lua_close(main_);
    main_ = nullptr;
    holds_.clear();
}

std::size_t Vm::set_limit(std::size_t bytes) {
    threshold_ = std::min(bytes, warning_);
    return std::exchange(limit_, bytes);
}

void* Vm::allocate(void* self, void* block, std::size_t old_size, std::size_t size) noexcept {
    Vm& vm = *static_cast<Vm*>(self);
    // With no block, Lua passes the new object's type in place of the old size.
    if (block == nullptr) old_size = 0;
    const std::size_t after = vm.memory_ - old_size + size;
    void* result = nullptr;
    BlockCache& cache = BlockCache::of_this_thread();
    if (size == 0) {
        if (block != nullptr) cache.free(block, old_size);
    } else {
        if (after > vm.threshold_ && size > old_size && !vm.may_grow_to(after)) return nullptr;
        result = block == nullptr ? cache.allocate(size) : cache.resize(block, old_size, size);
        if (result == nullptr) return nullptr;
    }
    vm.memory_ = after;
    return result;
}

// A warning comes in pieces. A single piece that starts with "@" is a control message, such as "@on".
void Vm::log_warning(void* self, const char* piece, int continues) noexcept {
    Vm& vm = *static_cast<Vm*>(self);
    if (vm.warning_text_.empty() && continues == 0 && *piece == '@') return;
    vm.warning_text_ += piece;
    if (continues == 0) vm.service_.log("Lua warning: " + std::exchange(vm.warning_text_, {}), LogLevel::warn);
}

bool Vm::may_grow_to(std::size_t memory) noexcept {
    if (memory > limit_) return false;
    // A request for more than any machine has is about to fail, and must not use up the warnings.
    constexpr std::size_t plausible = std::size_t{1} << 40U;
    if (memory > plausible) return true;
    while (warning_ < memory) warning_ *= 2;
    set_limit(limit_);
    service_.log(
        fmt::format("Memory warning {:.2f} M ({})", static_cast<double>(memory) / (1U << 20U), service_.slot().label()),
        LogLevel::warn);
    return true;
}

}  // namespace skyloom::lua
