// Skynet's C API, which the program exports for C services and for Lua's C modules. The other files of this folder
// define its functions, whose names, parameters and structures are fixed by the binaries that call them.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <shared_mutex>
#include <string>
#include <string_view>

#include "framework/core/actor/node.h"

/// Never defined: the pointer's value is the service's address, so it is safe to use after the service has ended.
struct skynet_context;

namespace skyloom::net {
class Sockets;
}

namespace skyloom::native {

inline Address address_of(const skynet_context* context) {
    return static_cast<Address>(reinterpret_cast<std::uintptr_t>(context));
}

inline skynet_context* context_of(Address address) {
    return reinterpret_cast<skynet_context*>(static_cast<std::uintptr_t>(address));
}

/// A null pointer is the empty text.
inline std::string_view text_at(const char* text) { return text != nullptr ? text : ""; }

/// The node that the C API acts on. A process has one at a time, since many of the functions take no context.
/// Destroy it after `Node::close`, and before the network. Any thread.
class CApi {
public:
    CApi(Node& node, net::Sockets& sockets);
    CApi(const CApi&) = delete;
    CApi& operator=(const CApi&) = delete;
    ~CApi();

    /// Returns `body(api)`. If that throws, it logs why under the name of the C `function`, and returns `failed`. So it
    /// does, without the log, for a module's thread that has outlived the node.
    template <typename Result, typename Body>
    static Result call(const char* function, const skynet_context* caller, Result failed, Body&& body) noexcept {
        // A running service keeps the node alive, so workers share no lock here.
        std::shared_lock lock(lifetime, std::defer_lock);
        if (Service::current() == nullptr) lock.lock();
        if (of_process == nullptr) return failed;
        try {
            return body(*of_process);
        } catch (const std::exception& error) {
            of_process->report(function, caller, error.what());
            return failed;
        }
    }

    /// The same for a function with no result.
    template <typename Body>
    static void call(const char* function, const skynet_context* caller, Body&& body) noexcept {
        call(function, caller, false, [&](CApi& api) { return body(api), true; });
    }

    Node& node() const { return node_; }
    net::Sockets& sockets() const { return sockets_; }

    /// A session that `service` is not waiting for.
    Session new_session(Address service);
    /// A copy that lasts as long as the node. Equal texts share one.
    const char* lasting(std::string_view text);

    /// Keeps a C service's instance, with one reference, until `release` has taken the last.
    void keep(Address service, std::shared_ptr<void> instance);
    /// Both do nothing, and return false, for any other service.
    bool grab(Address service);
    /// True if that was the last reference.
    bool release(Address service);

private:
    struct Kept {
        std::shared_ptr<void> instance;
        int references = 1;
    };

    void report(const char* function, const skynet_context* caller, const char* cause) const noexcept;

    static std::shared_mutex lifetime;
    static CApi* of_process;

    Node& node_;
    net::Sockets& sockets_;
    std::atomic<std::uint32_t> foreign_sessions_ = 0;
    std::mutex mutex_;
    std::set<std::string, std::less<>> texts_;
    std::map<Address, Kept> kept_;
};

}  // namespace skyloom::native
