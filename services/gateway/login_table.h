#pragma once

#include <array>
#include <unordered_map>

#include "framework/core/scheduler/spin_lock.h"
#include "services/gateway/login.h"

namespace skyloom::gateway {

/// The current login of each player, in shards, so that pushes to different players seldom share a lock.
/// Any thread may read it; only the gateway service changes it.
class LoginTable {
public:
    /// Null if the player has none.
    std::shared_ptr<Login> find(PlayerId player) {
        Shard& shard = shard_of(player);
        const std::lock_guard lock(shard.lock);
        const auto found = shard.logins.find(player);
        return found != shard.logins.end() ? found->second : nullptr;
    }

    void replace(std::shared_ptr<Login> login) {
        Shard& shard = shard_of(login->player());
        const std::lock_guard lock(shard.lock);
        shard.logins[login->player()].swap(login);  // The old login is released outside the lock.
    }

    std::shared_ptr<Login> remove(PlayerId player) {
        Shard& shard = shard_of(player);
        const std::lock_guard lock(shard.lock);
        auto entry = shard.logins.extract(player);
        return entry ? std::move(entry.mapped()) : nullptr;
    }

    std::vector<std::shared_ptr<Login>> remove_all() {
        std::vector<std::shared_ptr<Login>> all;
        for (Shard& shard : shards_) {
            const std::lock_guard lock(shard.lock);
            for (auto& [player, login] : shard.logins) all.push_back(std::move(login));
            shard.logins.clear();
        }
        return all;
    }

private:
    struct alignas(64) Shard {
        SpinLock lock;
        std::unordered_map<PlayerId, std::shared_ptr<Login>> logins;
    };

    Shard& shard_of(PlayerId player) { return shards_[static_cast<std::uint64_t>(player) % shards_.size()]; }

    std::array<Shard, 256> shards_;
};

}  // namespace skyloom::gateway
