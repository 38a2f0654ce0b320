#include "services/gateway/groups.h"

#include "framework/core/text/error.h"

namespace skyloom::gateway {

bool Groups::join(PlayerId player, std::string_view group) {
    if (group.empty() || group.size() > max_name_size) {
        throw Error("a group's name is 1 to {} bytes, not {}", max_name_size, group.size());
    }
    PlayerShard& own = shard_of(player);
    const std::lock_guard own_lock(own.mutex);
    // Under the lock: else `leave_all` could come between this look and the joining, which would then last for ever.
    const std::shared_ptr<Login> login = logins_.find(player);
    if (!login) return false;
    auto& joined = own.groups[player];
    if (joined.contains(group)) return true;
    if (joined.size() >= login->limits().groups_per_player) {
        throw Error("player {} is in {} groups already (the limit groups_per_player)",
                    static_cast<std::int64_t>(player), joined.size());
    }
    const std::string& name = *joined.emplace(group).first;
    GroupShard& shard = shard_of(group);
    const std::lock_guard lock(shard.mutex);
    shard.members[name].insert(player);
    return true;
}

void Groups::leave(PlayerId player, std::string_view group) {
    PlayerShard& own = shard_of(player);
    const std::lock_guard lock(own.mutex);
    const auto joined = own.groups.find(player);
    if (joined != own.groups.end() && joined->second.erase(std::string(group)) > 0) remove_member(group, player);
}

void Groups::leave_all(PlayerId player) {
    PlayerShard& own = shard_of(player);
    const std::lock_guard lock(own.mutex);
    const auto joined = own.groups.extract(player);
    if (!joined) return;
    for (const std::string& group : joined.mapped()) remove_member(group, player);
}

void Groups::remove_member(std::string_view group, PlayerId player) {
    GroupShard& shard = shard_of(group);
    const std::lock_guard lock(shard.mutex);
    const auto found = shard.members.find(group);
    if (found == shard.members.end()) return;
    found->second.erase(player);
    if (found->second.empty()) shard.members.erase(found);
}

std::vector<PlayerId> Groups::members(std::string_view group) {
    GroupShard& shard = shard_of(group);
    const std::lock_guard lock(shard.mutex);
    const auto found = shard.members.find(group);
    if (found == shard.members.end()) return {};
    return {found->second.begin(), found->second.end()};
}

std::size_t Groups::push(std::string_view group, const PushBody& body, PlayerId except) {
    GroupShard& shard = shard_of(group);
    const std::lock_guard lock(shard.mutex);
    const auto found = shard.members.find(group);
    if (found == shard.members.end()) return 0;
    std::size_t reached = 0;
    for (const PlayerId player : found->second) {
        const std::shared_ptr<Login> login = player != except ? logins_.find(player) : nullptr;
        if (login && login->push(body)) ++reached;
    }
    return reached;
}

}  // namespace skyloom::gateway
