#pragma once

#include <map>
#include <set>
#include <unordered_set>

#include "services/gateway/login_table.h"

namespace skyloom::gateway {

/// Named sets of players. A group exists while it has a member. Any thread.
class Groups {
public:
    explicit Groups(LoginTable& logins) : logins_(logins) {}

    /// False if the player is not logged in. Throws at a bad name, or if the player is in too many groups.
    bool join(PlayerId player, std::string_view group);
    void leave(PlayerId player, std::string_view group);
    /// Call it after the login has ended.
    void leave_all(PlayerId player);

    std::vector<PlayerId> members(std::string_view group);
    /// Returns how many logins got the push. All members get a group's pushes in the same order.
    std::size_t push(std::string_view group, const PushBody& body, PlayerId except);
    /// The same, to those who were its members at an earlier time.
    void push(std::string_view group, const PushBody& body, std::span<const PlayerId> audience);

private:
    // A player's shard is locked before a group's, and a group's before a login.
    struct PlayerShard {
        std::mutex mutex;
        std::unordered_map<PlayerId, std::set<std::string, std::less<>>> groups;
    };

    struct GroupShard {
        std::mutex mutex;
        std::map<std::string, std::unordered_set<PlayerId>, std::less<>> members;
    };

    PlayerShard& shard_of(PlayerId player) { return players_[static_cast<std::uint64_t>(player) % players_.size()]; }
    GroupShard& shard_of(std::string_view group) {
        return groups_[std::hash<std::string_view>()(group) % groups_.size()];
    }

    void remove_member(std::string_view group, PlayerId player);

    LoginTable& logins_;
    std::array<PlayerShard, 64> players_;
    std::array<GroupShard, 256> groups_;
};

}  // namespace skyloom::gateway
