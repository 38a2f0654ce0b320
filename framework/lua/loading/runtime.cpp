#include "framework/lua/loading/runtime.h"

#include "framework/lua/api/api.h"
#include "framework/lua/dispatch/host.h"
#include "framework/lua/loading/library.h"
#include "framework/lua/vm/internals/name_pool.h"

namespace skyloom::lua {

Runtime::Runtime(Node& node, const std::filesystem::path& home)
    : code_cache_(std::make_unique<CodeCache>()),
      library_(std::make_unique<Library>(node.settings(), home)),
      late_replies_(node.settings().flag("late_replies", false)) {
    add_library_names();
    add_module("skyloom.internal.api.scheduling", api::task_internals());
    add_module("skyloom.internal.api.services", api::service_internals());
    add_module("skyloom.internal.api.requests", api::message_internals());
    add_module("skyloom.internal.api.coroutines", api::coroutine_internals());
    add_module("skyloom.internal.api.observer", api::observer());
    add_module("skyloom.internal.api.logger", api::logger());
    add_module("skyloom.internal.api.refusals", api::refusals());
    add_module("skyloom.internal.api.config", api::config());
    add_module("skyloom.internal.api.node_state", api::node_state());
    add_module("skyloom.internal.loading.code", api::code());
    add_module("skyloom.internal.vm.journal", api::journal());
    add_module("skynet.codecache", api::code_cache());
    node.add_kind("snlua", [this](std::string_view command) { return std::make_unique<Host>(*this, command); });
}

Runtime::~Runtime() = default;

void Runtime::add_module(std::string name, std::span<const luaL_Reg> functions, void* context) {
    modules_.insert_or_assign(std::move(name), NativeModule{functions, context});
}

const Runtime::NativeModule* Runtime::find_module(std::string_view name) const {
    const auto found = modules_.find(name);
    return found != modules_.end() ? &found->second : nullptr;
}

}  // namespace skyloom::lua
