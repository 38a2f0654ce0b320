#pragma once

#include <array>
#include <lua.hpp>
#include <span>
#include <unordered_map>

#include "framework/core/scheduler/spin_lock.h"
#include "services/gateway/login.h"

namespace skyloom::gateway {

/// The present login of each player, in shards, so that pushes to different players seldom share a lock.
/// Any thread may look; the gateway service alone makes changes.
class LoginTable {
public:
    /// Null if the player has none.
    std::shared_ptr<Login> find(PlayerId player) {
        Shard& shard = shard_of(player);
        const std::lock_guard lock(shard.lock);
        const auto found = shard.logins.find(player);
        return found != shard.logins.end() ? found->second : nullptr;
    }

    /// Gives the login that the player had, or null.
    std::shared_ptr<Login> replace(std::shared_ptr<Login> login) {
        Shard& shard = shard_of(login->player());
        const std::lock_guard lock(shard.lock);
        shard.logins[login->player()].swap(login);
        return login;
    }

    std::shared_ptr<Login> remove(PlayerId player) {
        Shard& shard = shard_of(player);
        const std::lock_guard lock(shard.lock);
        auto entry = shard.logins.extract(player);
        return entry ? std::move(entry.mapped()) : nullptr;
    }

private:
    struct alignas(64) Shard {
        SpinLock lock;
        std::unordered_map<PlayerId, std::shared_ptr<Login>> logins;
    };

    Shard& shard_of(PlayerId player) { return shards_[static_cast<std::uint64_t>(player) % shards_.size()]; }

    std::array<Shard, 256> shards_;
};

/// The module `skyloom.internal.gateway.room_links`. Its context is a `LoginTable`.
std::span<const luaL_Reg> room_link_functions();

}  // namespace skyloom::gateway
