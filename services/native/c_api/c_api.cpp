#include "services/native/c_api/c_api.h"

#include <fmt/core.h>

#include "framework/lua/dispatch/host.h"
#include "services/native/c_service.h"

namespace skyloom::native {

std::shared_mutex CApi::lifetime;
CApi* CApi::of_process = nullptr;

CApi::CApi(Node& node, net::Sockets& sockets) : node_(node), sockets_(sockets) {
    const std::lock_guard lock(lifetime);
    of_process = this;
}

CApi::~CApi() {
    // The instances that a module never let go of are released first, since their `release` may call the API.
    std::map<Address, Kept> left;
    {
        const std::lock_guard lock(mutex_);
        left.swap(kept_);
    }
    left.clear();
    const std::lock_guard lock(lifetime);
    if (of_process == this) of_process = nullptr;
}

void CApi::report(const char* function, const skynet_context* caller, const char* cause) const noexcept {
    const Service* current = Service::current();
    const Address source = caller == nullptr && current != nullptr ? current->address() : address_of(caller);
    node_.log(source, fmt::format("{}: {}", function, cause), LogLevel::error);
}

Session CApi::new_session(Address service) {
    if (Service* current = Service::current(); current != nullptr && current->address() == service) {
        if (auto* in_c = dynamic_cast<CService*>(current)) return in_c->new_session();
        if (auto* in_lua = dynamic_cast<lua::Host*>(current)) {
            return lua::Dispatcher::of(in_lua->vm().main()).new_session();
        }
    }
    // Another thread cannot use the service's own counter, which goes up from 1. So this one comes down from the top.
    return INT32_MAX - static_cast<Session>(foreign_sessions_++ % (INT32_MAX / 2));
}

const char* CApi::lasting(std::string_view text) {
    const std::lock_guard lock(mutex_);
    return texts_.emplace(text).first->c_str();
}

void CApi::keep(Address service, std::shared_ptr<void> instance) {
    const std::lock_guard lock(mutex_);
    kept_.emplace(service, Kept{std::move(instance)});
}

bool CApi::grab(Address service) {
    const std::lock_guard lock(mutex_);
    const auto found = kept_.find(service);
    if (found != kept_.end()) ++found->second.references;
    return found != kept_.end();
}

bool CApi::release(Address service) {
    std::shared_ptr<void> last;  // Destroyed after the lock, since that runs the module's code.
    const std::lock_guard lock(mutex_);
    const auto found = kept_.find(service);
    if (found == kept_.end() || --found->second.references > 0) return false;
    last = std::move(found->second.instance);
    kept_.erase(found);
    return true;
}

}  // namespace skyloom::native
