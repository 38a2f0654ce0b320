#include "tools/skyloom/boot.h"

#include <fmt/core.h>

#include <cstdio>

#include "framework/core/actor/names.h"
#include "framework/core/actor/node.h"
#include "framework/core/log/log_line.h"

namespace skyloom {

namespace {

/// The bootstrap fails because a service that it started has failed, so its own part of the error is left out.
std::string_view without_first_caller(std::string_view failure) {
    constexpr std::string_view separator = "call failed: ";
    const std::size_t position = failure.find(separator);
    return position == std::string_view::npos ? failure : failure.substr(position + separator.size());
}

}  // namespace

void Boot::start(Caller /*starter*/) {
    Settings& settings = node().settings();
    // Programs read these back, and expect them to be set.
    settings.add("harbor", "0");
    settings.add("bootstrap", "snlua bootstrap");
    settings.add("logservice", "logger");
    settings.add("profile", "true");
    const Address logger = launch(log_service, settings.text("logservice", ""), settings.find("logger"));
    if (logger == Address::none) return;
    node().set_logger(logger);
    node().names().add(".logger", logger);
    // The start function of a log service in Lua may never return, or wait for something that the game starts.
    set_timer(Milliseconds(1000), log_service);
}

void Boot::warn_of_link_delay() {
    const int latency = node().settings().state(&NodeState::latency_ms);
    const int jitter = node().settings().state(&NodeState::jitter_ms);
    if (latency == 0 && jitter == 0) return;
    node().log(address(),
               fmt::format("players' connections are delayed on purpose, by --latency {} --jitter {} "
                           "(leave these flags out in production)",
                           latency, jitter),
               LogLevel::warn);
}

void Boot::launch_admin() {
    if (!node().settings().find("admin")) return launch_bootstrap();
    launch(admin, "snlua", "skyloom.admin");
}

void Boot::launch_bootstrap() {
    const std::string line = node().settings().text("bootstrap", "");
    const std::size_t space = std::min(line.find(' '), line.size());
    try {
        if (node().settings().flag("watch", false)) node().launch("snlua", "skyloom.control");
    } catch (const std::exception& error) {
        return give_up(error.what());
    }
    launch(bootstrap, line.substr(0, space), line.substr(std::min(space + 1, line.size())));
}

Address Boot::launch(Step step, std::string_view kind, std::optional<std::string_view> arguments) {
    try {
        return node().launch(kind, arguments, {address(), step});
    } catch (const std::exception& error) {
        give_up(error.what());
        return Address::none;
    }
}

void Boot::receive(MessagePtr& message) {
    if (message->type == MessageType::error) {
        give_up(message->session == bootstrap ? without_first_caller(message->bytes()) : message->bytes());
    } else if (message->type == MessageType::response && message->session == log_service) {
        if (std::exchange(has_log_service_, true)) return;
        warn_of_link_delay();
        launch_admin();
    } else if (message->type == MessageType::response && message->session == admin) {
        launch_bootstrap();
    } else if (message->type == MessageType::response) {
        node().settings().set_state(&NodeState::is_started, true);
        on_started_();
        exit();
    } else {
        fail(message->caller(), "the boot service answers no requests");
    }
}

void Boot::give_up(std::string_view reason) {
    std::fputs(fmt::format("skyloom: {}\n", as_log_text(reason)).c_str(), stderr);
    node().shut_down(1);
    exit();
}

}  // namespace skyloom
