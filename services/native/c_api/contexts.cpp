// The C API's contexts: starting, finding, holding and ending services.
#include "framework/core/actor/registry.h"
#include "framework/lua/dispatch/host.h"
#include "services/native/c_api/functions.h"

namespace skyloom::native {

extern "C" {

std::uint32_t skynet_context_handle(skynet_context* context) { return static_cast<std::uint32_t>(address_of(context)); }

std::uint32_t skynet_current_handle() {
    const Service* current = Service::current();
    return current != nullptr ? static_cast<std::uint32_t>(current->address()) : 0;
}

skynet_context* skynet_context_new(const char* kind, const char* arguments) {
    return CApi::call<skynet_context*>(__func__, nullptr, nullptr, [&](CApi& api) {
        const auto given = arguments != nullptr ? std::optional<std::string_view>(arguments) : std::nullopt;
        return context_of(api.node().launch(text_at(kind), given));
    });
}

int skynet_context_total() {
    return CApi::call(__func__, nullptr, 0, [](CApi& api) { return static_cast<int>(api.node().registry().size()); });
}

void skynet_context_grab(skynet_context* context) {
    CApi::call(__func__, context, [&](CApi& api) { api.grab(address_of(context)); });
}

skynet_context* skynet_context_release(skynet_context* context) {
    return CApi::call<skynet_context*>(__func__, context, nullptr,
                                       [&](CApi& api) { return api.release(address_of(context)) ? nullptr : context; });
}

skynet_context* skynet_handle_grab(std::uint32_t service) {
    return CApi::call<skynet_context*>(__func__, nullptr, nullptr, [&](CApi& api) -> skynet_context* {
        // The reference comes first, so that a service which is found alive has not been released.
        const bool is_held = api.grab(Address{service});
        if (api.node().is_alive(Address{service})) return context_of(Address{service});
        if (is_held) api.release(Address{service});
        return nullptr;
    });
}

int skynet_handle_retire(std::uint32_t service) {
    return CApi::call(__func__, nullptr, 0, [&](CApi& api) {
        auto* in_lua = dynamic_cast<lua::Host*>(Service::current());
        if (in_lua != nullptr && in_lua->address() == Address{service}) in_lua->note_exit();
        return api.node().kill(Address{service}) ? 1 : 0;
    });
}

void skynet_handle_retireall() {
    CApi::call(__func__, nullptr, [](CApi& api) { api.node().shut_down(); });
}

}  // extern "C"

}  // namespace skyloom::native
