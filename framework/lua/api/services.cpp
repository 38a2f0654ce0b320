// What `skynet.manager` and the operators' tools do to other services, and to the node.
#include <array>
#include <vector>

#include "framework/core/actor/names.h"
#include "framework/core/actor/registry.h"
#include "framework/lua/api/api.h"
#include "framework/lua/binding/binding.h"
#include "framework/lua/dispatch/host.h"

namespace skyloom::lua::api {

namespace {

/// `Address::none` for a name that nobody has.
Address find(lua_State* L, Service& service) {
    const Target target = read_target(L, 1);
    return target.address != Address::none ? target.address : service.node().names().find(target.name);
}

std::optional<Address> resolve(lua_State* L, Service& service) {
    const Address address = find(L, service);
    return service.node().is_alive(address) ? std::optional(address) : std::nullopt;
}

Address launch(std::string_view kind, std::optional<std::string_view> arguments, Service& service) {
    return service.node().launch(kind, arguments);
}

AwaitReply launch_and_wait(std::string_view kind, std::string_view arguments, bool logs_messages, lua_State* L) {
    Node& node = service_of(L).node();
    const Address address = node.launch(kind, arguments, expect_reply(L));
    if (logs_messages) node.registry().with(address, [](ServiceSlot& slot) { slot.wants_message_log.set(true); });
    return {};
}

bool kill(lua_State* L, Service& service) {
    const Address address = find(L, service);
    if (address == service.address()) Host::of(L).note_exit();
    return service.node().kill(address);
}

bool add_name(std::string_view name, Address owner, Service& service) {
    return service.node().names().add(name, owner);
}

void set_exit_monitor(Address monitor, Service& service) { service.node().set_exit_monitor(monitor); }

bool log_messages(Address address, bool on, Service& service) {
    return service.node().registry().with(address, [on](ServiceSlot& slot) { slot.wants_message_log.set(on); });
}

void send_signal(Address address, int number, Service& service) { service.node().signal(address, number); }

/// Reads the node's own counters, so it needs no answer from a service that is stuck.
Pushed list(lua_State* L, Service& service) {
    struct Row {
        Address address;
        std::string label;
        std::size_t mailbox;
        std::uint64_t messages;
        double cpu;
        std::size_t memory;
        double turn;
    };
    const Nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
    std::vector<Row> rows;
    service.node().registry().for_each([&](const ServiceSlot& slot) {
        if (slot.mailbox.owner() == Address::none) return;
        const Nanoseconds began = slot.turn_began.get();
        const std::chrono::duration<double> turn = began == Nanoseconds::zero() ? began : now - std::min(began, now);
        rows.push_back({slot.address(), slot.label(), slot.mailbox.length(), slot.messages.get(),
                        std::chrono::duration<double>(slot.cpu_time.get()).count(), slot.memory.get(), turn.count()});
    });
    protect(L, [&] {
        lua_newtable(L);
        for (const Row& row : rows) {
            lua_newtable(L);
            set_field(L, "label", row.label);
            set_field(L, "mailbox", row.mailbox);
            set_field(L, "messages", row.messages);
            set_field(L, "cpu", row.cpu);
            set_field(L, "turn", row.turn);
            set_field(L, "memory", row.memory);
            lua_rawseti(L, -2, static_cast<lua_Integer>(row.address));
        }
    });
    return {1};
}

Pushed work_by_kind(lua_State* L, Service& service) {
    const Registry::WorkByKind kinds = service.node().registry().work_by_kind();
    protect(L, [&] {
        lua_newtable(L);
        for (const auto& [kind, work] : kinds) {
            push(L, kind);
            lua_newtable(L);
            set_field(L, "cpu", std::chrono::duration<double>(work.cpu_time).count());
            set_field(L, "messages", work.messages);
            lua_rawset(L, -3);
        }
    });
    return {1};
}

std::string own_label(Service& service) { return service.slot().label(); }

void limit_handlers(lua_State* L) { Host::of(L).limit_handlers(); }

void restart_handler_clock(lua_State* L) { Host::of(L).restart_handler_clock(); }

void shut_down(std::optional<std::uint8_t> status, Service& service) { service.node().shut_down(status.value_or(0)); }

void stop_at(ShutdownStage stage, Service& service) { service.node().stop_at(stage, service.address()); }

std::string config_folder(Service& service) { return service.node().settings().folder(); }

}  // namespace

Functions service_internals() {
    static constexpr auto functions = std::to_array<luaL_Reg>({
        {"resolve", bind<resolve>},
        {"launch", bind<launch>},
        {"launch_and_wait", bind<launch_and_wait>},
        {"kill", bind<kill>},
        {"add_name", bind<add_name>},
        {"set_exit_monitor", bind<set_exit_monitor>},
        {"log_messages", bind<log_messages>},
        {"signal", bind<send_signal>},
        {"list", bind<list>},
        {"work_by_kind", bind<work_by_kind>},
        {"own_label", bind<own_label>},
        {"limit_handlers", bind<limit_handlers>},
        {"restart_handler_clock", bind<restart_handler_clock>},
        {"shut_down", bind<shut_down>},
        {"stop_at", bind<stop_at>},
        {"config_folder", bind<config_folder>},
    });
    return functions;
}

}  // namespace skyloom::lua::api
