#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "framework/core/actor/service.h"
#include "framework/lua/dispatch/task.h"

namespace skyloom::lua {

/// Follows requests that `skynet.trace` has tagged through one service, and logs each step. A service has none until
/// it first meets a trace. That service's turns only.
class Tracer {
public:
    explicit Tracer(Service& service) : service_(service) {}

    /// Gives the task a new tag, unless its protocol forbids tracing.
    void begin(const Task& task, std::string_view note);
    std::optional<std::string_view> tag_of(const Task& task) const;
    /// True traces every request of that type, false none, and no value only those that come with a tag.
    void force(MessageType type, std::optional<bool> on);

    /// The next request from `source` carries on the trace `tag`.
    void expect(Address source, std::string_view tag);
    void on_request(const Task& task, MessageType type);
    void note(const Task& task, std::string_view event) const;
    void on_end(const Task& task, std::string_view event);

    void write(std::string_view tag, std::string_view event) const;

private:
    Service& service_;
    int last_number_ = 0;
    /// An empty tag forbids tracing.
    std::unordered_map<const Task*, std::string> tags_;
    std::unordered_map<Address, std::string> expected_;
    std::map<MessageType, bool> forced_;
};

}  // namespace skyloom::lua
