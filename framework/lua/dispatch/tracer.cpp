#include "framework/lua/dispatch/tracer.h"

#include <fmt/core.h>

#include "framework/core/actor/node.h"

namespace skyloom::lua {

void Tracer::begin(const Task& task, std::string_view note) {
    if (const auto found = tags_.find(&task); found != tags_.end() && found->second.empty()) return;
    const std::string& tag = tags_[&task] = fmt::format("{}-{}", to_text(service_.address()), ++last_number_);
    write(tag, note.empty() ? "trace" : fmt::format("trace {}", note));
}

std::optional<std::string_view> Tracer::tag_of(const Task& task) const {
    const auto found = tags_.find(&task);
    if (found == tags_.end() || found->second.empty()) return std::nullopt;
    return found->second;
}

void Tracer::force(MessageType type, std::optional<bool> on) {
    if (on) {
        forced_[type] = *on;
    } else {
        forced_.erase(type);
    }
}

void Tracer::expect(Address source, std::string_view tag) { expected_[source] = tag; }

void Tracer::on_request(const Task& task, MessageType type) {
    auto expected = expected_.extract(task.request.caller.address);
    const auto forced = forced_.find(type);
    if (forced != forced_.end() && !forced->second) {
        tags_[&task] = "";
    } else if (expected) {
        tags_[&task] = std::move(expected.mapped());
        note(task, "request");
    } else if (forced != forced_.end()) {
        begin(task, {});
    }
}

void Tracer::note(const Task& task, std::string_view event) const {
    if (const auto tag = tag_of(task)) write(*tag, event);
}

void Tracer::on_end(const Task& task, std::string_view event) {
    note(task, event);
    tags_.erase(&task);
}

void Tracer::write(std::string_view tag, std::string_view event) const {
    service_.log(fmt::format("<TRACE {}> {} {}", tag, service_.node().clock().now().count(), event));
}

}  // namespace skyloom::lua
