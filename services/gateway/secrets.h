#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "framework/core/actor/node.h"
#include "framework/core/actor/packed.h"

namespace skyloom::lua {
class Runtime;
}

namespace skyloom::gateway {

/// The module `skyloom.internal.gateway.secrets`: random tokens, their digests, and password hashes, which are computed
/// on threads of their own. Any thread.
class Secrets {
public:
    Secrets(Node& node, lua::Runtime& runtime);
    ~Secrets();

    /// Replies to `caller` with what `work` writes; or with nothing, if the node is closing.
    void hash_later(Caller caller, std::function<void(PackWriter&)> work);

private:
    Node& node_;
    std::atomic<bool> closing_ = false;
    std::once_flag started_;
    std::unique_ptr<JobQueue> threads_;
};

}  // namespace skyloom::gateway
