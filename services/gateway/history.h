// What a login keeps of its output, for a client that comes back on a new connection.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "services/gateway/limits.h"

namespace skyloom::gateway {

/// A push without its `seq`, which any number of logins may share.
using PushBody = std::shared_ptr<const std::string>;

/// Numbers a login's pushes, and keeps the latest. One thread at a time.
class PushHistory {
public:
    /// Gives the push's `seq`.
    std::int64_t add(PushBody body, Bound bound);
    void forget_through(std::int64_t seq);
    /// Every push after `seq`; nothing if one of them is forgotten, or `seq` has not been reached.
    std::optional<std::span<const PushBody>> after(std::int64_t seq) const;

private:
    std::size_t count() const { return bodies_.size() - first_; }
    void forget_first();

    std::vector<PushBody> bodies_;
    std::size_t first_ = 0;
    std::size_t bytes_ = 0;
    std::int64_t last_seq_ = 0;
};

/// A login's latest replies, end to end in one block: every login has one, and most replies are tiny.
/// One thread at a time.
class ReplyHistory {
public:
    struct Reply {
        std::int64_t id;
        /// `bytes` is the value of the result, which is a fraction of its message; else it is the whole message.
        bool is_result;
        std::string_view bytes;
    };

    void add(Reply reply, Bound bound);
    void forget_through(std::int64_t id);
    /// Valid until the next change.
    std::optional<Reply> find(std::int64_t id) const;

private:
    /// Moves `offset` past it.
    Reply read(std::size_t& offset) const;
    void forget_first();

    std::vector<char> entries_;
    std::size_t first_ = 0;
    std::size_t count_ = 0;
    std::size_t bytes_ = 0;
};

}  // namespace skyloom::gateway
