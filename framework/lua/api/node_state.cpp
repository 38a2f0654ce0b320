#include <array>

#include "framework/core/actor/node.h"
#include "framework/core/actor/service.h"
#include "framework/lua/api/api.h"
#include "framework/lua/binding/binding.h"

namespace skyloom::lua::api {

namespace {

template <auto Field>
auto read_state(Service& service) {
    return service.node().settings().state(Field);
}

template <auto Field>
void raise_flag(Service& service) {
    service.node().settings().set_state(Field, true);
}

template <auto Field>
void set_text(std::string_view text, Service& service) {
    service.node().settings().set_state(Field, std::string(text));
}

bool is_stopping(Service& service) { return service.node().is_shutting_down(); }

}  // namespace

Functions node_state() {
    static constexpr auto functions = std::to_array<luaL_Reg>({
        {"is_started", bind<read_state<&NodeState::is_started>>},
        {"is_draining", bind<read_state<&NodeState::is_draining>>},
        {"log_format", bind<read_state<&NodeState::log_format>>},
        {"cluster_node", bind<read_state<&NodeState::cluster_node>>},
        {"before_game", bind<read_state<&NodeState::before_game>>},
        {"plug_ins", bind<read_state<&NodeState::plug_ins>>},
        {"config_keys", bind<read_state<&NodeState::config_keys>>},
        {"config_files", bind<read_state<&NodeState::config_files>>},
        {"config_unset", bind<read_state<&NodeState::config_unset>>},
        {"test_seed", bind<read_state<&NodeState::test_seed>>},
        {"test_preload", bind<read_state<&NodeState::test_preload>>},
        {"command_arguments", bind<read_state<&NodeState::command_arguments>>},
        {"is_stopping", bind<is_stopping>},
        {"set_draining", bind<raise_flag<&NodeState::is_draining>>},
        {"set_admin_open", bind<raise_flag<&NodeState::is_admin_open>>},
        {"set_cluster_node", bind<set_text<&NodeState::cluster_node>>},
        {"set_plug_ins", bind<set_text<&NodeState::plug_ins>>},
        {"set_misspelt_database_key", bind<set_text<&NodeState::misspelt_database_key>>},
    });
    return functions;
}

}  // namespace skyloom::lua::api
