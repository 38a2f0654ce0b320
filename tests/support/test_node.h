#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <type_traits>

#include "framework/core/actor/node.h"
#include "framework/core/scheduler/stepped_executor.h"
#include "framework/core/scheduler/threaded_executor.h"

namespace skyloom::testing {

/// A service that is a function.
class FunctionService final : public Service {
public:
    using Handler = std::function<void(Service&, MessagePtr&)>;
    explicit FunctionService(Handler handler) : handler_(std::move(handler)) {}
    void receive(MessagePtr& message) override { handler_(*this, message); }

private:
    Handler handler_;
};

/// A node whose log is kept in a string.
template <typename ClockType, typename ExecutorType>
struct TestNode {
    explicit TestNode(std::initializer_list<std::pair<const std::string, std::string>> keys = {})
        : node(Config{keys}, clock, executor) {
        node.set_logger(add("log", [this](Service&, MessagePtr& line) {
            const std::lock_guard lock(mutex);
            lines.append(line->bytes()).append("\n");
        }));
    }

    Address add(std::string label, FunctionService::Handler handler) {
        return node.launch(std::make_unique<FunctionService>(std::move(handler)), std::move(label));
    }

    bool tell(Address to, std::string_view bytes = {}, Caller from = {}) {
        return node.post(to, Message::copy(MessageType::lua, from.address, from.session, bytes));
    }

    std::string log() {
        const std::lock_guard lock(mutex);
        return lines;
    }

    bool eventually(const std::function<bool()>& done) { return executor.run_until(done, std::chrono::minutes(2)); }

    bool logs(std::string_view text) {
        return eventually([&] { return log().find(text) != std::string::npos; });
    }

    ExecutorType make_executor() {
        if constexpr (std::is_same_v<ExecutorType, SteppedExecutor>) {
            return SteppedExecutor(clock);
        } else {
            return {};
        }
    }

    std::mutex mutex;
    std::string lines;
    ClockType clock;
    ExecutorType executor = make_executor();
    Node node;
};

using SteppedNode = TestNode<VirtualClock, SteppedExecutor>;
using ThreadedNode = TestNode<SystemClock, ThreadedExecutor>;

}  // namespace skyloom::testing
