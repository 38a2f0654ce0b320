#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "framework/core/node.h"
#include "framework/core/packed.h"

namespace skyloom::lua {
class Runtime;
}

namespace skyloom::gateway {

/// The module `skyloom.internal.secrets`: random tokens, their digests, and password hashes, which are worked out on
/// threads of their own. Any thread.
class Secrets {
public:
    /// Hashes that may wait or run at once.
    static constexpr int max_backlog = 128;

    Secrets(Node& node, lua::Runtime& runtime);
    ~Secrets();

    /// Replies to `caller` with what `work` writes; or at once, with nothing, if the backlog is full.
    void hash_later(Caller caller, std::function<void(PackWriter&)> work);

private:
    Node& node_;
    std::atomic<int> backlog_ = 0;
    std::atomic<bool> closing_ = false;
    std::once_flag started_;
    std::unique_ptr<JobQueue> threads_;
};

}  // namespace skyloom::gateway
