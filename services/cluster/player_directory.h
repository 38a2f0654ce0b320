#pragma once

#include <array>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "framework/core/actor/address.h"

namespace skyloom::cluster {

/// Which node has loaded each player. Every node has the whole table, so a push needs no look-up over the network. The
/// database counts a player's loads, and of two claims the one with the higher epoch wins. Any thread.
class PlayerDirectory {
public:
    /// A player that this node has loaded.
    struct Own {
        std::int64_t epoch;
        Address agent;
    };

    /// False if another node is known to have loaded it since.
    bool hold(std::int64_t player, Own own) {
        Shard& shard = shard_of(player);
        const std::lock_guard lock(shard.mutex);
        const auto other = shard.others.find(player);
        if (other != shard.others.end() && other->second.epoch > own.epoch) return false;
        if (other != shard.others.end()) shard.others.erase(other);
        shard.own.insert_or_assign(player, own);
        return true;
    }

    /// False if that agent does not hold it.
    bool release(std::int64_t player, Address agent) {
        Shard& shard = shard_of(player);
        const std::lock_guard lock(shard.mutex);
        const auto own = shard.own.find(player);
        if (own == shard.own.end() || own->second.agent != agent) return false;
        shard.own.erase(own);
        return true;
    }

    std::optional<Address> agent_of(std::int64_t player) {
        Shard& shard = shard_of(player);
        const std::lock_guard lock(shard.mutex);
        const auto own = shard.own.find(player);
        return own != shard.own.end() ? std::optional(own->second.agent) : std::nullopt;
    }

    /// Another node that has the player.
    std::optional<std::string_view> node_of(std::int64_t player) {
        Shard& shard = shard_of(player);
        const std::lock_guard lock(shard.mutex);
        const auto other = shard.others.find(player);
        return other != shard.others.end() ? std::optional<std::string_view>(*other->second.node) : std::nullopt;
    }

    std::vector<std::pair<std::int64_t, Own>> own() {
        std::vector<std::pair<std::int64_t, Own>> all;
        for (Shard& shard : shards_) {
            const std::lock_guard lock(shard.mutex);
            all.insert(all.end(), shard.own.begin(), shard.own.end());
        }
        return all;
    }

    // The rest is for the bus alone.

    /// Returns a node's name as the functions below take it. It is never freed, so a reader needs no lock.
    const std::string* intern(std::string_view node) { return &*names_.emplace(node).first; }

    /// `node` has loaded the player, or with epoch 0 unloaded it. Returns the local agent that this supersedes.
    std::optional<Address> hear(const std::string* node, std::int64_t player, std::int64_t epoch) {
        Shard& shard = shard_of(player);
        const std::lock_guard lock(shard.mutex);
        const auto other = shard.others.find(player);
        const bool is_known = other != shard.others.end();
        if (epoch == 0 && is_known && other->second.node == node) shard.others.erase(other);
        if (epoch == 0 || (is_known && other->second.epoch > epoch)) return std::nullopt;
        const auto own = shard.own.find(player);
        if (own != shard.own.end() && own->second.epoch > epoch) return std::nullopt;
        shard.others.insert_or_assign(player, Other{epoch, node});
        return own != shard.own.end() ? std::optional(own->second.agent) : std::nullopt;
    }

    void forget(const std::string* node) {
        for (Shard& shard : shards_) {
            const std::lock_guard lock(shard.mutex);
            std::erase_if(shard.others, [node](const auto& entry) { return entry.second.node == node; });
        }
    }

private:
    struct Other {
        std::int64_t epoch;
        const std::string* node;
    };

    struct Shard {
        std::mutex mutex;
        std::unordered_map<std::int64_t, Own> own;
        std::unordered_map<std::int64_t, Other> others;
    };

    Shard& shard_of(std::int64_t player) { return shards_[static_cast<std::uint64_t>(player) % shards_.size()]; }

    std::array<Shard, 256> shards_;
    std::set<std::string, std::less<>> names_;
};

}  // namespace skyloom::cluster
