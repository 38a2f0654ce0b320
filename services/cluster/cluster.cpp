#include "services/cluster/cluster.h"

#include "framework/core/actor/packed.h"
#include "framework/lua/binding/binding.h"
#include "framework/lua/dispatch/host.h"
#include "framework/lua/loading/library.h"
#include "framework/lua/loading/runtime.h"
#include "services/cluster/bus.h"

namespace skyloom::cluster {

namespace {

/// Set before the game's first service starts, and so before any other thread looks.
using Slot = lua::Context<std::unique_ptr<Shared>>;

Shared& opened(Slot slot) {
    if (!*slot || !(*slot)->packets) throw Error("this node is in no cluster");
    return **slot;
}

std::unique_ptr<Transport> make_transport([[maybe_unused]] Node& node, [[maybe_unused]] TransportOptions&& options) {
#ifdef SKYLOOM_NATS
    return make_nats_transport(node, std::move(options));
#else
    throw Error("this Skyloom was built without NATS (install Debian's package libnats-dev, and build it again)");
#endif
}

/// bus.d.lua lists what `packed` holds.
Address open(Slot slot, Service& owner, std::string_view packed) {
    if (*slot) throw Error("the bus is open already");
    Node& node = owner.node();
    PackReader from(packed);
    BusOptions bus_options;
    bus_options.call_timeout = Milliseconds(from.integer());
    bus_options.max_backlog = static_cast<std::size_t>(from.integer());
    TransportOptions options;
    options.secure = from.next().integer != 0;
    for (std::string* text : {&options.name, &options.user, &options.password, &options.token, &options.credentials,
                              &options.authority, &options.certificate, &options.key, &options.packet_subject}) {
        *text = from.string();
    }
    std::vector<std::string> control_subjects;
    while (!from.at_end()) control_subjects.emplace_back(from.string());
    bus_options.node_name = options.name;

    *slot = std::make_unique<Shared>(node);
    Shared& shared = **slot;
    shared.bus = node.launch(make_bus(shared, bus_options), "skyloom.bus");
    shared.proxies = std::make_unique<Proxies>(node, shared.bus);
    options.bus = shared.bus;
    options.owner = owner.address();
    TransportOptions for_control = options;
    for_control.packet_subject.clear();
    for_control.control_subjects = std::move(control_subjects);
    shared.control = make_transport(node, std::move(for_control));
    shared.packets = make_transport(node, std::move(options));
    node.registry().set_remote_router(*shared.proxies);
    return shared.bus;
}

lua::AwaitReply connect(lua_State* L, Slot slot, bool for_packets, std::string_view label, std::string_view server,
                        std::optional<std::string_view> tls_name) {
    const Shared& shared = opened(slot);
    Transport& transport = for_packets ? *shared.packets : *shared.control;
    const Caller caller = lua::expect_reply(L);
    transport.connect({std::string(label), std::string(server), std::string(tls_name.value_or(""))}, caller);
    return {};
}

void publish(Slot slot, std::string_view subject, std::string_view bytes, std::optional<std::string_view> reply_to,
             std::optional<std::string_view> expected_revision, std::optional<std::string_view> id) {
    opened(slot).control->publish({std::string(subject), std::string(bytes), std::string(reply_to.value_or("")),
                                   std::string(expected_revision.value_or("")), std::string(id.value_or(""))});
}

void check_service(lua_State* L, std::string_view name) { lua::Host::of(L).runtime().library().find_service(name); }

bool extend_lease(Slot slot, MemberId member, std::int64_t until) {
    return opened(slot).lease.extend(member, Nanoseconds(until));
}

bool has_lease(Slot slot) { return opened(slot).lease.is_held(); }

Address proxy(Slot slot, std::string_view route, std::string_view name, Delivery delivery) {
    return opened(slot).proxies->named(route, name, delivery);
}

bool is_proxy(Slot slot, Address address) { return opened(slot).proxies->has(address); }

std::tuple<std::optional<std::int64_t>, Address> origin(Slot slot, Address proxy) {
    const std::shared_ptr<const Destination> destination = opened(slot).proxies->find(proxy);
    if (!destination || !destination->route.empty()) return {std::nullopt, Address::none};
    return {static_cast<std::int64_t>(destination->member), destination->address};
}

void announce(Shared& shared, Service& from, std::int64_t player, std::int64_t epoch) {
    from.send(shared.bus, MessageType::lua, 0, PackWriter().string("player").integer(player).integer(epoch).bytes());
}

bool hold(Slot slot, Service& agent, std::int64_t player, std::int64_t epoch) {
    Shared& shared = opened(slot);
    if (!shared.players.hold(player, {epoch, agent.address()})) return false;
    announce(shared, agent, player, epoch);
    return true;
}

void release(Slot slot, Service& agent, std::int64_t player) {
    Shared& shared = opened(slot);
    if (shared.players.release(player, agent.address())) announce(shared, agent, player, 0);
}

void release_all(Slot slot, Service& caller, Address agent) {
    Shared& shared = opened(slot);
    for (const auto& [player, own] : shared.players.own()) {
        if (shared.players.release(player, agent)) announce(shared, caller, player, 0);
    }
}

std::optional<Address> agent_of(Slot slot, std::int64_t player) { return opened(slot).players.agent_of(player); }

std::optional<std::string_view> node_of(Slot slot, std::int64_t player) { return opened(slot).players.node_of(player); }

constexpr auto functions = std::to_array<luaL_Reg>({
    {"open", lua::bind<open>},
    {"connect", lua::bind<connect>},
    {"publish", lua::bind<publish>},
    {"check_service", lua::bind<check_service>},
    {"extend_lease", lua::bind<extend_lease>},
    {"has_lease", lua::bind<has_lease>},
    {"proxy", lua::bind<proxy>},
    {"is_proxy", lua::bind<is_proxy>},
    {"origin", lua::bind<origin>},
    {"hold", lua::bind<hold>},
    {"release", lua::bind<release>},
    {"release_all", lua::bind<release_all>},
    {"agent_of", lua::bind<agent_of>},
    {"node_of", lua::bind<node_of>},
});

}  // namespace

Cluster::Cluster(Node& node, lua::Runtime& runtime) {
    node.settings().set_state(&NodeState::before_game, "skyloom.internal.cluster.start");
    runtime.add_module("skyloom.internal.cluster.bus", functions, &shared_);
}

Cluster::~Cluster() = default;

}  // namespace skyloom::cluster
