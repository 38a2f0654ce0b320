#pragma once

#include <functional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "framework/core/actor/address.h"
#include "framework/core/actor/packed.h"
#include "services/cluster/stream.h"

namespace skyloom::cluster {

/// A frame is its kind and these packed values. The rest of it is a payload.
enum class Frame : std::uint8_t {
    request,  ///< call or 0, source, message type, address or name
    reply,    ///< call
    failure,  ///< call
    found,    ///< call, address
    ended,    ///< address
    player,   ///< player, epoch or 0
};

/// Another member, or this node, whose calls to itself take the same path without NATS.
struct Peer {
    Peer(MemberId own, MemberId peer, const std::string* node, std::string_view to)
        : id(peer), name(node), subject(to), stream(own, peer) {}

    bool is_here() const { return id == MemberId::none; }

    MemberId id;
    const std::string* name;
    std::string subject;
    Stream stream;
    bool is_dirty = false;
    /// Its services' proxies here, and our services that have one there.
    std::unordered_map<Address, Address> proxies;
    std::unordered_set<Address> exported;
};

/// The members that the bus knows, the routes that lead to them, and the frames that wait for them. One thread.
class Peers {
public:
    using Table = std::unordered_map<MemberId, Peer>;

    /// `on_dirty` is called when a stream needs ticks. `is_first` means that no `flush` has been asked for yet.
    Peers(const std::string* own_name, std::function<void(bool is_first)> on_dirty) : on_dirty_(std::move(on_dirty)) {
        add(MemberId::none, MemberId::none, own_name, "");
    }

    Table& all() { return peers_; }

    Peer& add(MemberId own, MemberId id, const std::string* name, std::string_view subject) {
        return peers_.try_emplace(id, own, id, name, subject).first->second;
    }

    Peer* find(MemberId id) {
        const auto found = peers_.find(id);
        return found != peers_.end() ? &found->second : nullptr;
    }

    const std::string& name_of(MemberId id) const { return *peers_.at(id).name; }

    void set_route(std::string_view route, std::vector<MemberId> members) {
        routes_.erase(std::string(route));
        if (!members.empty()) routes_.emplace(route, Route{std::move(members)});
    }

    /// The route's members take turns.
    Peer* next_on(const std::string& route) {
        const auto found = routes_.find(route);
        if (found == routes_.end()) return nullptr;
        auto& [members, turn] = found->second;
        for (std::size_t tried = 0; tried < members.size(); ++tried) {
            if (Peer* peer = find(members[turn++ % members.size()])) return peer;
        }
        return nullptr;
    }

    void write(Peer& peer, Frame kind, std::initializer_list<std::int64_t> numbers, std::string_view payload = {}) {
        PackWriter head;
        head.integer(static_cast<int>(kind));
        for (const std::int64_t number : numbers) head.integer(number);
        peer.stream.write(head.bytes(), payload);
        mark_dirty(peer);
    }

    /// Its stream may have a packet to send.
    void mark_dirty(Peer& peer) {
        on_dirty_(dirty_.empty());
        if (!std::exchange(peer.is_dirty, true)) dirty_.push_back(peer.id);
    }

    /// Calls `send(peer, packet)` for each packet that is due. `max_payload` is NATS's limit.
    void flush(Nanoseconds now, std::size_t max_payload, const auto& send) {
        const std::size_t limit = std::clamp(max_payload, 2 * sizeof(PacketHead), max_packet);
        for (const MemberId id : std::exchange(dirty_, {})) {
            Peer* peer = find(id);
            if (peer == nullptr) continue;
            peer->is_dirty = false;
            while (auto packet = peer->stream.next_packet(now, peer->is_here() ? max_packet : limit)) {
                send(*peer, std::move(*packet));
            }
        }
    }

    /// As `Stream::tick`, for all.
    bool tick(Nanoseconds now) {
        bool is_busy = false;
        for (auto& [id, peer] : peers_) {
            is_busy = peer.stream.tick(now) || is_busy;
            mark_dirty(peer);
        }
        return is_busy;
    }

private:
    /// Below NATS's default limit, so that a long message does not hold up those for other members.
    static constexpr std::size_t max_packet = std::size_t{256} << 10U;

    struct Route {
        std::vector<MemberId> members;
        std::size_t turn = 0;
    };

    std::function<void(bool is_first)> on_dirty_;
    Table peers_;
    std::unordered_map<std::string, Route> routes_;
    std::vector<MemberId> dirty_;
};

}  // namespace skyloom::cluster
