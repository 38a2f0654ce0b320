#include "services/skynet/socket/sockets.h"

#include <algorithm>

namespace skyloom::net {

namespace {

Sockets::Limits read_limits(const Settings& settings) {
    constexpr std::int64_t kibibyte = 1 << 10;
    constexpr std::int64_t mebibyte = 1 << 20;
    const auto size = [&](std::string_view key, std::int64_t otherwise) {
        return static_cast<std::size_t>(settings.integer(key, otherwise, kibibyte, INT64_MAX));
    };
    return {.connection = {.unsent = size("socket_unsent_bytes", 64 * mebibyte),
                           .credit = size("socket_window_bytes", 128 * kibibyte)},
            .read = size("socket_read_bytes", 32 * mebibyte),
            .websocket_message = size("websocket_message_bytes", mebibyte),
            .websocket_lenient = settings.flag("websocket_lenient", false)};
}

}  // namespace

Node& Socket::node() const { return sockets_.node(); }

const ConnectionLimits& Socket::limits() const { return sockets_.limits().connection; }

bool Socket::report(Address to, Kind kind, std::int64_t number, std::string_view text) const {
    return node().post(to, SocketEvent{kind, id_, static_cast<std::int32_t>(number)}.message(text));
}

Sockets::Sockets(Network& network) : network_(network), limits_(read_limits(node().settings())) {}

SocketId Sockets::unused_id() {
    for (;;) {
        const auto id = static_cast<SocketId>(++last_id_ & INT32_MAX);
        if (id != SocketId{} && !find(id)) return id;
    }
}

void Sockets::insert(const std::shared_ptr<Socket>& socket, Address owner) {
    const std::lock_guard owners(owners_mutex_);
    owned_[owner].insert(socket->id());
    Shard& shard = shard_of(socket->id());
    const std::lock_guard lock(shard.lock);
    shard.entries[socket->id()] = {socket, owner};
}

std::shared_ptr<Socket> Sockets::find(SocketId id) {
    Shard& shard = shard_of(id);
    const std::lock_guard lock(shard.lock);
    const auto found = shard.entries.find(id);
    return found != shard.entries.end() ? found->second.socket : nullptr;
}

void Sockets::start(SocketId id, Address service, Socket::Mode mode) {
    if (const auto socket = find(id)) {
        set_owner(id, service);
        socket->start(service, mode);
    } else {
        node().post(service, SocketEvent{SocketEvent::Kind::error, id}.message("invalid socket"));
    }
}

void Sockets::set_owner(SocketId id, Address owner) {
    const std::lock_guard owners(owners_mutex_);
    Shard& shard = shard_of(id);
    const std::lock_guard lock(shard.lock);
    const auto found = shard.entries.find(id);
    if (found == shard.entries.end()) return;
    disown(id, std::exchange(found->second.owner, owner));
    owned_[owner].insert(id);
}

void Sockets::remove(SocketId id) {
    Entry removed;
    const std::lock_guard owners(owners_mutex_);
    Shard& shard = shard_of(id);
    const std::lock_guard lock(shard.lock);
    if (const auto node = shard.entries.extract(id)) {
        removed = std::move(node.mapped());
        disown(id, removed.owner);
    }
}

void Sockets::disown(SocketId id, Address owner) {
    const auto found = owned_.find(owner);
    if (found != owned_.end() && found->second.erase(id) != 0 && found->second.empty()) owned_.erase(found);
}

void Sockets::orphan_all(Address owner) {
    std::unordered_set<SocketId> ids;
    {
        const std::lock_guard owners(owners_mutex_);
        if (const auto node = owned_.extract(owner)) ids = std::move(node.mapped());
    }
    for (const SocketId id : ids) {
        if (const auto socket = find(id)) socket->orphan();
    }
}

std::vector<Sockets::Entry> Sockets::list() {
    std::vector<Entry> all;
    for (Shard& shard : shards_) {
        const std::lock_guard lock(shard.lock);
        for (const auto& [id, entry] : shard.entries) all.push_back(entry);
    }
    std::sort(all.begin(), all.end(), [](const Entry& a, const Entry& b) { return a.socket->id() < b.socket->id(); });
    return all;
}

std::shared_ptr<TlsContext> Sockets::tls_context(const TlsConfig& config, bool reload) {
    const std::lock_guard lock(tls_mutex_);
    std::shared_ptr<TlsContext>& known = tls_contexts_[config];
    if (known && !reload) return known;
    auto made = std::make_shared<TlsContext>();
    if (const auto authorities = node().settings().find("tls_ca"))
        made->trust(node().settings().folder() / *authorities);
    if (!config.ciphers.empty()) made->set_ciphers(config.ciphers);
    if (!config.certificate.empty()) made->set_certificate(config.certificate, config.key);
    known = made;
    return made;
}

}  // namespace skyloom::net
