#include "services/cluster/bus.h"

#include <deque>

#include "framework/core/actor/names.h"
#include "framework/core/actor/refusal.h"
#include "services/cluster/calls.h"
#include "services/cluster/peers.h"

namespace skyloom::cluster {

namespace {

constexpr std::size_t max_waiting = 100'000;
constexpr Milliseconds tick_interval{40}, sweep_interval{1000};

// services/kit/call_failures.lua looks for these two.
constexpr std::string_view did_not_run = "the call did not run: ", may_have_run = "the call may have run: ";

enum Timer : Session { flush_timer = 1, tick_timer, sweep_timer };

bool is_debug_request(MessageType type, std::string_view bytes, std::string_view command) {
    return type == MessageType::debug && bytes == PackWriter().string(command).bytes();
}

class Bus final : public Service {
public:
    Bus(Shared& shared, const BusOptions& options)
        : shared_(shared),
          call_timeout_(options.call_timeout),
          max_backlog_(options.max_backlog),
          peers_(shared.players.intern(options.node_name), [this](bool is_first) { plan_flush(is_first); }) {}

    void start(Caller starter) override {
        set_timer(sweep_interval, sweep_timer);
        report_started(starter);
    }

    void receive(MessagePtr& message) override {
        if (own_ != MemberId::none && !shared_.lease.is_held_by(own_)) leave();
        if (auto* outgoing = dynamic_cast<Outgoing*>(message->receipt.get())) {
            outgoing->read_envelope();
            forward(*outgoing, node().clock().now() + call_timeout_);
        } else if (message->type == MessageType::text) {
            take_packet(message->bytes());
        } else if (message->type == MessageType::response) {
            on_timer(static_cast<Timer>(message->session));
        } else if (message->type == MessageType::lua) {
            run_command(PackReader(message->bytes()), message->caller());
        } else {
            fail(message->caller(), R"(the bus takes only "lua" requests)");
        }
    }

private:
    struct Waiting {
        Outgoing outgoing;
        Nanoseconds deadline;
    };

    void run_command(PackReader args, Caller caller) {
        const std::string_view name = args.string();
        if (name == "player") {
            const std::int64_t player = args.integer();
            const std::int64_t epoch = args.integer();
            for (auto& [id, peer] : peers_.all()) {
                if (!peer.is_here()) peers_.write(peer, Frame::player, {player, epoch});
            }
        } else if (name == "join") {
            leave();
            own_ = MemberId{args.integer()};
        } else if (name == "add") {
            const MemberId id{args.integer()};
            const std::string_view node_name = args.string();
            add(id, node_name, args.string());
        } else if (name == "remove") {
            remove(MemberId{args.integer()}, "has left the cluster");
        } else if (name == "route") {
            const std::string_view route = args.string();
            std::vector<MemberId> members;
            while (!args.at_end()) members.push_back(MemberId{args.integer()});
            peers_.set_route(route, std::move(members));
            retry_waiting();
        } else if (name == "launch") {
            if (MemberId{args.integer()} != own_) {
                fail(caller, "this node has lost its lease");
                return;
            }
            std::erase_if(bound_, [this](Address service) { return !node().is_alive(service); });
            bound_.push_back(node().launch("snlua", args.string(), caller));
            return;
        } else if (name == "is_bound") {
            const bool is_bound = std::ranges::find(bound_, caller.address) != bound_.end();
            reply(caller, PackWriter().boolean(is_bound).bytes());
            return;
        } else if (name == "relay") {
            relay_ = static_cast<Address>(args.integer());
        } else {
            throw Error(R"(the bus has no command "{}")", name);
        }
        reply(caller);
    }

    void add(MemberId id, std::string_view node_name, std::string_view subject) {
        if (own_ == MemberId::none) return;
        Peer& peer = peers_.add(own_, id, shared_.players.intern(node_name), subject);
        for (const auto& [player, own] : shared_.players.own()) {
            peers_.write(peer, Frame::player, {player, own.epoch});
        }
    }

    /// The singletons go first, so that nothing reaches one any more.
    void leave() {
        for (const Address service : std::exchange(bound_, {})) node().kill(service);
        own_ = MemberId::none;
        std::vector<MemberId> ids;
        for (const auto& [id, peer] : peers_.all()) ids.push_back(id);
        for (const MemberId id : ids) remove(id, "is out of reach, since this node has lost its lease");
        retry_waiting();
    }

    void remove(MemberId id, std::string_view why) {
        if (id == MemberId::none) return;
        const auto entry = peers_.all().extract(id);
        if (!entry) return;
        const Peer& peer = entry.mapped();
        shared_.players.forget(peer.name);
        for (const auto& [address, proxy] : peer.proxies) remove_proxy(proxy);
        for (const OpenCalls::Call& call : calls_.take_all_to(id)) give_up(call, *peer.name, why);
    }

    void give_up(const OpenCalls::Call& call, std::string_view node_name, std::string_view why) {
        node().fail(call.proxy, call.caller, fmt::format(R"({}node "{}" {})", may_have_run, node_name, why));
    }

    void remove_proxy(Address proxy) {
        shared_.proxies->remove(proxy);
        const auto [first, last] = watchers_.equal_range(proxy);
        for (auto each = first; each != last; ++each) node().fail(proxy, each->second, "the service has ended");
        watchers_.erase(first, last);
    }

    // From here to other nodes.

    Peer* choose_peer(const Destination& destination) {
        if (destination.route.empty()) return peers_.find(destination.member);
        const bool needs_lease = destination.delivery == Delivery::one_when_any;
        return needs_lease && own_ == MemberId::none ? nullptr : peers_.next_on(destination.route);
    }

    void refuse(const Outgoing& outgoing, std::string_view why) {
        node().fail(outgoing.to, outgoing.message->caller(), std::string(did_not_run).append(why));
    }

    void forward(Outgoing& outgoing, Nanoseconds deadline) {
        Message& message = *outgoing.message;
        const Destination& destination = *outgoing.destination;
        if (message.type == MessageType::socket) {
            // A client's request to a room. It is answered where its connection is.
            node().post(relay_, outgoing.message);
        } else if (message.type == MessageType::multicast || message.type == MessageType::trace) {
            refuse(outgoing, "messages of that type do not leave their node");
        } else if (is_debug_request(message.type, outgoing.payload, "LINK") && shared_.proxies->has(outgoing.to)) {
            watchers_.emplace(outgoing.to, message.caller());
        } else if (destination.delivery == Delivery::all) {
            for (auto& [id, peer] : peers_.all()) {
                if (!peer.is_here()) send_request(peer, outgoing, deadline);
            }
        } else if (Peer* peer = choose_peer(destination)) {
            const bool is_reply = message.type == MessageType::response || message.type == MessageType::error;
            is_reply ? send_reply(*peer, message) : send_request(*peer, outgoing, deadline);
        } else if (destination.route.empty()) {
            refuse(outgoing, "the service's node has left the cluster");
        } else if (own_ == MemberId::none) {
            refuse(outgoing, "this node is cut off from the cluster");
        } else if (destination.delivery == Delivery::one || node().clock().now() >= deadline) {
            refuse(outgoing, fmt::format("the cluster has no {}", destination.route));
        } else if (waiting_.size() >= max_waiting) {
            refuse(outgoing, fmt::format("{} messages wait for singletons already", max_waiting));
        } else {
            waiting_.push_back({std::move(outgoing), deadline});
            keep_ticking();
        }
    }

    void retry_waiting() {
        for (Waiting& each : std::exchange(waiting_, {})) forward(each.outgoing, each.deadline);
    }

    void send_request(Peer& peer, const Outgoing& outgoing, Nanoseconds deadline) {
        const Message& message = *outgoing.message;
        const Destination& destination = *outgoing.destination;
        if (peer.stream.backlog() + outgoing.payload.size() > max_backlog_) {
            const std::string why =
                fmt::format(R"(over {} bytes would wait for node "{}" (the config key "cluster_unsent_bytes"))",
                            max_backlog_, *peer.name);
            if (!message.awaited && !std::exchange(has_dropped_, true))
                log("messages are dropped: " + why, LogLevel::warn);
            return refuse(outgoing, why);
        }
        const Session call = message.awaited ? calls_.add({message.caller(), outgoing.to, peer.id, deadline}) : 0;
        peer.exported.insert(message.source);
        PackWriter head;
        head.integer(static_cast<int>(Frame::request)).integer(call).integer(static_cast<std::int64_t>(message.source));
        head.integer(static_cast<int>(message.type));
        destination.route.empty() ? head.integer(static_cast<std::int64_t>(destination.address))
                                  : head.string(destination.name);
        peer.stream.write(head.bytes(), outgoing.payload);
        peers_.mark_dirty(peer);
    }

    void send_reply(Peer& peer, const Message& message) {
        if (message.session == 0) return;
        if (message.type == MessageType::response)
            return peers_.write(peer, Frame::reply, {message.session}, message.bytes());
        if (Refusal::is_in(message.bytes()))
            return peers_.write(peer, Frame::failure, {message.session}, message.bytes());
        peers_.write(peer, Frame::failure, {message.session},
                     fmt::format(R"({}it failed on node "{}": {})", may_have_run, own_name(), message.bytes()));
    }

    /// The flush comes after whatever is in the mailbox, so a busy node sends few, full packets.
    void plan_flush(bool is_first) {
        if (is_first) set_timer({}, flush_timer);
        keep_ticking();
    }

    void flush() {
        Transport& transport = *shared_.packets;
        peers_.flush(node().clock().now(), transport.max_payload(), [&](const Peer& peer, std::string packet) {
            if (peer.is_here()) {
                send(address(), MessageType::text, 0, packet);
            } else {
                transport.publish({.subject = peer.subject, .bytes = std::move(packet)});
            }
        });
    }

    // From other nodes to here.

    void take_packet(std::string_view packet) {
        const auto head = PacketHead::of(packet);
        Peer* peer = head && (head->to == own_ || head->from == MemberId::none) ? peers_.find(head->from) : nullptr;
        // If it is a member that this node has not heard of yet, it will send the packet again.
        if (peer == nullptr) return;
        peer->stream.take_packet(node().clock().now(), *head, packet);
        peers_.mark_dirty(*peer);
        while (const auto frame = peer->stream.next_frame()) take_frame(*peer, PackReader(*frame));
    }

    void take_frame(Peer& peer, PackReader frame) {
        const auto kind = static_cast<Frame>(frame.integer());
        const std::int64_t first = frame.integer();
        if (kind == Frame::request) {
            take_request(peer, static_cast<Session>(first), frame);
        } else if (kind == Frame::ended) {
            if (const auto entry = peer.proxies.extract(static_cast<Address>(first))) remove_proxy(entry.mapped());
        } else if (kind == Frame::player) {
            const std::int64_t epoch = frame.integer();
            if (const auto agent = shared_.players.hear(peer.name, first, epoch)) {
                send(*agent, MessageType::lua, 0,
                     PackWriter().string("superseded").integer(first).integer(epoch).bytes());
            }
        } else if (const auto entry = calls_.take(static_cast<Session>(first))) {
            const OpenCalls::Call& call = *entry;
            if (kind == Frame::found) {
                const Address proxy = proxy_for(peer, static_cast<Address>(frame.integer()));
                node().reply(call.proxy, call.caller, PackWriter().integer(static_cast<std::int64_t>(proxy)).bytes());
            } else if (kind == Frame::reply) {
                node().reply(call.proxy, call.caller, frame.rest());
            } else {
                node().fail(call.proxy, call.caller, frame.rest());
            }
        }
    }

    Address proxy_for(Peer& peer, Address address) {
        Address& proxy = peer.proxies[address];
        if (proxy == Address::none) proxy = shared_.proxies->add(peer.id, address);
        return proxy;
    }

    void take_request(Peer& peer, Session call, PackReader& frame) {
        const Address source = proxy_for(peer, static_cast<Address>(frame.integer()));
        const auto type = static_cast<MessageType>(static_cast<std::uint8_t>(frame.integer()));
        const PackedValue target = frame.next();
        const bool is_name = target.kind == PackedValue::Kind::string;
        const Address to = is_name ? node().names().find(target.string) : static_cast<Address>(target.integer);
        if (is_debug_request(type, frame.rest(), "ADDRESS") && node().is_alive(to)) {
            peer.exported.insert(to);
            return peers_.write(peer, Frame::found, {call, static_cast<std::int64_t>(to)});
        }
        MessagePtr message = Message::copy(type, source, call, frame.rest());
        message->awaited = call != 0;
        if (node().post(to, message) || call == 0) return;
        peers_.write(peer, Frame::failure, {call},
                     fmt::format(R"({}node "{}" has no service {})", did_not_run, own_name(),
                                 is_name ? fmt::format(R"("{}")", target.string) : to_text(to)));
    }

    const std::string& own_name() const { return peers_.name_of(MemberId::none); }

    // Time.

    void keep_ticking() {
        if (!std::exchange(is_ticking_, true)) set_timer(tick_interval, tick_timer);
    }

    void on_timer(Timer timer) {
        if (timer == flush_timer) return flush();
        timer == tick_timer ? tick() : sweep();
    }

    void tick() {
        const Nanoseconds now = node().clock().now();
        for (const OpenCalls::Call& call : calls_.take_expired(now)) {
            give_up(call, peers_.name_of(call.peer),
                    fmt::format(R"(has not answered in {} s (the config key "cluster_timeout"))",
                                std::chrono::duration<double>(call_timeout_).count()));
        }
        while (!waiting_.empty() && now >= waiting_.front().deadline) {
            const Outgoing& outgoing = waiting_.front().outgoing;
            refuse(outgoing, fmt::format("the cluster has no {}", outgoing.destination->route));
            waiting_.pop_front();
        }
        is_ticking_ = peers_.tick(now) || !calls_.empty() || !waiting_.empty();
        if (is_ticking_) set_timer(tick_interval, tick_timer);
    }

    /// Tells each peer which of this node's services have ended, so that it drops their proxies.
    void sweep() {
        for (auto& entry : peers_.all()) {
            Peer& peer = entry.second;
            std::erase_if(peer.exported, [&](Address service) {
                if (service == Address::none || node().is_alive(service)) return false;
                peers_.write(peer, Frame::ended, {static_cast<std::int64_t>(service)});
                return true;
            });
        }
        std::erase_if(watchers_, [this](const auto& each) { return !node().is_alive(each.second.address); });
        has_dropped_ = false;
        set_timer(sweep_interval, sweep_timer);
    }

    Shared& shared_;
    const Milliseconds call_timeout_;
    const std::size_t max_backlog_;
    MemberId own_ = MemberId::none;
    Address relay_ = Address::none;
    /// The services that must not outlive the lease.
    std::vector<Address> bound_;

    Peers peers_;
    OpenCalls calls_;
    std::deque<Waiting> waiting_;
    /// By proxy, those who wait for its end.
    std::unordered_multimap<Address, Caller> watchers_;
    bool is_ticking_ = false;
    bool has_dropped_ = false;
};

}  // namespace

std::unique_ptr<Service> make_bus(Shared& shared, const BusOptions& options) {
    return std::make_unique<Bus>(shared, options);
}

}  // namespace skyloom::cluster
