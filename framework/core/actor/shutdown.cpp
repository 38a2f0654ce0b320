#include "framework/core/actor/shutdown.h"

#include <fmt/core.h>

#include "framework/core/actor/node.h"
#include "framework/core/actor/refusal.h"

namespace skyloom {

void fail_shutdown(Node& node, int status) { node.settings().set_state(&NodeState::failure_status, status); }

void Shutdown::start(Caller /*starter*/) { ask_next(); }

void Shutdown::receive(MessagePtr& message) {
    if (message->awaited) fail(message->caller(), "the node is shutting down");
    if (message->awaited || message->session != session_) return;
    if (message->type == MessageType::error) {
        note_failure(readable_failure(message->bytes()));
    } else if (message->source == Address::none) {
        note_failure(fmt::format(R"(no answer in {} s (the config key "shutdown_timeout" gives it longer))",
                                 std::chrono::duration<double>(timeout_).count()));
    }
    ask_next();
}

void Shutdown::ask_next() {
    ++session_;
    while (const auto service = next_()) {
        asked_ = *service;
        if (send(asked_, MessageType::shutdown, session_, {})) {
            // The reply and the timer share a session, so whichever comes second is ignored.
            set_timer(timeout_, session_);
            return;
        }
    }
    node().finish(status_ != 0 ? status_ : node().settings().state(&NodeState::failure_status));
}

void Shutdown::note_failure(std::string_view reason) {
    log(fmt::format("service {} did not shut down cleanly: {}", to_text(asked_), reason), LogLevel::error);
    fail_shutdown(node());
}

}  // namespace skyloom
