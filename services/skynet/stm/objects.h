#pragma once

#include <atomic>
#include <cstdint>
#include <lua.hpp>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>

namespace skyloom::stm {

using Value = std::shared_ptr<const std::string>;

/// The latest bytes of one writer. Any thread.
class Object {
public:
    explicit Object(Value first) : value_(std::move(first)) {}

    /// Null means that the writer has gone.
    void set(Value value);
    /// The value, if it has been set since the call that left `seen`. Otherwise null.
    Value newer_than(std::uint64_t& seen) const;

private:
    mutable std::mutex mutex_;
    Value value_;
    std::atomic<std::uint64_t> version_ = 1;
};

/// A node's objects that have a writer. Services pass their ids, which are never reused, so a stale one does no harm.
/// Any thread.
class Objects {
public:
    using Id = std::uintptr_t;

    Id add(std::shared_ptr<Object> object);
    void remove(Id id);
    /// Null if its writer has gone. Throws if there never was such an object.
    std::shared_ptr<Object> find(Id id) const;

private:
    mutable std::mutex mutex_;
    std::unordered_map<Id, std::shared_ptr<Object>> objects_;
    Id last_id_ = 0;
};

/// The module "skynet.stm". Its context is the node's `Objects`.
std::span<const luaL_Reg> lua_functions();

}  // namespace skyloom::stm
