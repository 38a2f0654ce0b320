#pragma once

#include <array>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "framework/core/scheduler/spin_lock.h"
#include "net/network.h"
#include "net/tls.h"
#include "services/skynet/socket/socket.h"

namespace skyloom::net {

/// The sockets that Lua and C services have, by id and by owner. Any thread.
class Sockets {
public:
    /// From the config keys.
    struct Limits {
        ConnectionLimits connection;
        std::size_t read;
        std::size_t websocket_message;
        bool websocket_lenient;
    };

    struct Entry {
        std::shared_ptr<Socket> socket;
        Address owner = Address::none;
    };

    /// An empty field means the default.
    struct TlsConfig {
        std::string certificate;
        std::string key;
        std::string ciphers;

        auto operator<=>(const TlsConfig&) const = default;  // NOLINT(modernize-use-nullptr): a false finding
    };

    /// Throws on a bad setting.
    explicit Sockets(Network& network);

    Network& network() const { return network_; }
    Node& node() const { return network_.node(); }
    const Limits& limits() const { return limits_; }

    template <typename Kind, typename... Arguments>
    std::shared_ptr<Kind> add(Address owner, Arguments&&... arguments) {
        auto socket = std::make_shared<Kind>(*this, unused_id(), owner, std::forward<Arguments>(arguments)...);
        insert(socket, owner);
        return socket;
    }

    /// Null if there is none. It takes only the lock of that id's shard.
    std::shared_ptr<Socket> find(SocketId id);
    /// Makes `service` the owner, and starts the socket. If there is none, the service gets an `error` event.
    void start(SocketId id, Address service, Socket::Mode mode);
    void set_owner(SocketId id, Address owner);
    void remove(SocketId id);
    /// For a service that has ended.
    void orphan_all(Address owner);
    std::vector<Entry> list();

    /// Equal configs share one context; `reload` reads its files again. Throws if they do not load.
    std::shared_ptr<TlsContext> tls_context(const TlsConfig& config, bool reload);

private:
    struct alignas(64) Shard {
        SpinLock lock;
        std::unordered_map<SocketId, Entry> entries;
    };

    Shard& shard_of(SocketId id) { return shards_[static_cast<std::size_t>(id) % shards_.size()]; }
    SocketId unused_id();
    void insert(const std::shared_ptr<Socket>& socket, Address owner);
    void disown(SocketId id, Address owner);

    std::array<Shard, 256> shards_;
    Network& network_;
    Limits limits_;
    std::atomic<std::uint32_t> last_id_ = 0;
    /// Taken before a shard's lock, and only when a socket is added, removed or changes owner.
    std::mutex owners_mutex_;
    std::unordered_map<Address, std::unordered_set<SocketId>> owned_;
    std::mutex tls_mutex_;
    std::map<TlsConfig, std::shared_ptr<TlsContext>> tls_contexts_;
};

}  // namespace skyloom::net
