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

inline PushBody share(std::string body) {
    body.shrink_to_fit();
    return std::make_shared<const std::string>(std::move(body));
}

/// Numbers a login's pushes, and keeps the latest. One thread at a time.
class PushHistory {
public:
    /// Returns the push's `seq`.
    std::int64_t add(PushBody body, Bound bound);
    void forget_through(std::int64_t seq);
    /// Returns every push after `seq`, or nothing if one is forgotten or `seq` is in the future.
    std::optional<std::span<const PushBody>> after(std::int64_t seq) const;

private:
    std::size_t count() const { return bodies_.size() - first_; }
    void forget_first();

    std::vector<PushBody> bodies_;
    std::size_t first_ = 0;
    std::size_t bytes_ = 0;
    std::int64_t last_seq_ = 0;
};

/// A login's latest replies, packed in one block because most are tiny. One thread at a time.
class ReplyHistory {
public:
    struct Reply {
        std::int64_t id;
        /// Whether `bytes` is only the result's value, which is far smaller than the whole message.
        bool is_result;
        std::string_view bytes;
    };

    void add(Reply reply, Bound bound);
    void forget_through(std::int64_t id);
    /// Valid until the next change.
    std::optional<Reply> find(std::int64_t id) const;

private:
    /// Advances `offset` to the next entry.
    Reply read(std::size_t& offset) const;
    void forget_first();

    std::vector<char> entries_;
    std::size_t first_ = 0;
    std::size_t count_ = 0;
    std::size_t bytes_ = 0;
};

}  // namespace skyloom::gateway
