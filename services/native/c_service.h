#pragma once

#include <optional>
#include <string>

#include "services/native/c_api/c_api.h"

namespace skyloom::native {

/// Hosts one instance of a C service that was written for Skynet.
class CService final : public Service {
public:
    /// The module's functions NAME_create and so on. All but `init` may be null.
    struct Module {
        void* (*create)();
        int (*init)(void* instance, skynet_context* context, const char* arguments);
        void (*release)(void* instance);
        void (*signal)(void* instance, int number);
    };

    /// It returns 0 to have the payload freed, and anything else to keep it.
    using Callback = int (*)(skynet_context* context, void* data, int type, int session, std::uint32_t source,
                             const void* payload, std::size_t size);

    /// Stands for session 0 in a timer, where 0 means that it was cancelled.
    static constexpr Session timer_without_session = INT32_MIN;

    CService(CApi& api, std::string name, Module module, std::optional<std::string> arguments)
        : api_(api), name_(std::move(name)), module_(module), arguments_(std::move(arguments)) {}

    /// Runs `init` here, since programs count on its names and ports once the launch has returned.
    void on_launch() override;
    void receive(MessagePtr& message) override;
    void stop() override;

    void set_callback(Callback callback, void* data);
    Session new_session() { return last_session_ = last_session_ % INT32_MAX + 1; }

private:
    CApi& api_;
    std::string name_;
    Module module_;
    std::optional<std::string> arguments_;
    Callback callback_ = nullptr;
    void* callback_data_ = nullptr;
    Session last_session_ = 0;
};

}  // namespace skyloom::native
