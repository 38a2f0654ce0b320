#pragma once

#include <functional>
#include <optional>

#include "framework/core/actor/service.h"

namespace skyloom {

/// Starts the log service, the admin port if there is one, and then the `bootstrap` service. If one fails, it
/// says why on the standard error stream and shuts the node down with status 1.
class Boot final : public Service {
public:
    explicit Boot(std::function<void()> on_started) : on_started_(std::move(on_started)) {}

    void start(Caller starter) override;
    void receive(MessagePtr& message) override;

private:
    enum Step : Session { log_service = 1, admin, bootstrap };

    Address launch(Step step, std::string_view kind, std::optional<std::string_view> arguments);
    void warn_of_link_delay();
    void launch_admin();
    void launch_bootstrap();
    void give_up(std::string_view reason);

    std::function<void()> on_started_;
    bool has_log_service_ = false;
};

}  // namespace skyloom
