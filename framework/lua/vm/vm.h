#pragma once

#include <cstddef>
#include <cstdint>
#include <lua.hpp>
#include <string>

#include "framework/lua/vm/internals/holds.h"

namespace skyloom {
class Service;
}

namespace skyloom::lua {

/// The values that C++ keeps in a VM's registry, where a reload can find them. None is ever nil.
enum Kept : int {
    kept_protocols = 8,
    kept_coroutines,
    kept_sleepers,
    kept_wakeups,
    kept_timers,
    kept_init_lists,
    kept_callback,
    kept_unknown_request,
    kept_unknown_response,
    kept_plain_require,
    kept_pairs_name,
    kept_lua_name,
    kept_libraries,
    kept_observer,
    kept_stray_handler,
    kept_wake_handler,
    kept_line_handler,
    kept_missed_wakeups,
    kept_end,
};

inline int push_kept(lua_State* L, Kept which) { return lua_rawgeti(L, LUA_REGISTRYINDEX, which); }
inline void set_kept(lua_State* L, Kept which) { lua_rawseti(L, LUA_REGISTRYINDEX, which); }

/// Replaces a kept table with a copy, since Lua never shrinks one that only loses entries. It can raise.
void compact_kept(lua_State* L, Kept table);

/// A Lua state that counts its memory, logs a warning each time that doubles, and keeps it under a limit.
/// Lua's warnings, such as that of an error in a finalizer, go to the log too. That service's turns only.
class Vm {
public:
    static constexpr std::size_t unlimited = SIZE_MAX;

    explicit Vm(const Service& service) : service_(service) {}
    Vm(const Vm&) = delete;
    Vm& operator=(const Vm&) = delete;
    ~Vm() { close(); }

    /// Makes the state, with no library in it. Throws when out of memory.
    void open();
    /// Runs the finalizers and frees the state.
    void close();

    lua_State* main() const { return main_; }
    std::size_t memory() const { return memory_; }

    /// Returns the previous limit.
    std::size_t set_limit(std::size_t bytes);

private:
    static constexpr std::size_t first_warning = std::size_t{32} << 20U;

    static void* allocate(void* self, void* block, std::size_t old_size, std::size_t size) noexcept;
    static void log_warning(void* self, const char* piece, int continues) noexcept;
    bool may_grow_to(std::size_t memory) noexcept;

    lua_State* main_ = nullptr;
    std::size_t memory_ = 0;
    /// The lower of the next two, so that most allocations make one comparison.
    std::size_t threshold_ = first_warning;
    std::size_t warning_ = first_warning;
    std::size_t limit_ = unlimited;
    const Service& service_;
    std::string warning_text_;
    Holds holds_;
};

/// While one lives, the state has no memory limit. Nothing may raise past it.
class LiftedLimit {
public:
    explicit LiftedLimit(Vm& vm) : vm_(vm), limit_(vm.set_limit(Vm::unlimited)) {}
    LiftedLimit(const LiftedLimit&) = delete;
    ~LiftedLimit() { vm_.set_limit(limit_); }

private:
    Vm& vm_;
    std::size_t limit_;
};

}  // namespace skyloom::lua
