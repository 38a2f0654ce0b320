// All that a service in C++ needs. It is installed as <skyloom/service.h>, and there is no library to link.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace skyloom::native {

struct Field;

/// A Lua table. The items of a list come first, in order, with their keys from 1.
using Table = std::vector<Field>;
/// A Lua value. `std::monostate` is nil.
using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string, Table>;
using Values = std::vector<Value>;

struct Field {
    Value key;
    Value value;
};

/// A service's interface to its node. It outlives the service.
class Context {
public:
    // Any thread.
    virtual std::uint32_t self() const = 0;
    virtual void log(std::string_view line) = 0;
    /// The value of a config key.
    virtual std::optional<std::string> getenv(std::string_view key) const = 0;
    /// As `skynet.send(address, "lua", ...)`. False if nobody has that address.
    virtual bool send(std::uint32_t address, const Values& values) = 0;

    /// Runs `callback` once, as a call of the service. Only from within such a call, or the service's constructor.
    virtual void after(std::chrono::milliseconds delay, std::function<void()> callback) = 0;

protected:
    ~Context() = default;
};

/// The node calls a service on one thread at a time, and destroys it when it is killed or the node ends.
class Service {
public:
    virtual ~Service() = default;

    /// Gets `skynet.call(address, "lua", command, ...)`, or the same `send`. What it returns is the reply.
    /// A `std::exception` is logged and fails the caller, and the service goes on.
    virtual Values handle(std::string_view command, const Values& arguments) = 0;
};

}  // namespace skyloom::native

/// Names the one service of a module. `Type` is made from a `Context&`, and the rest of the launch line as a
/// `std::string_view`. The number in the function's name changes whenever this header's layout does.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define SKYLOOM_SERVICE(Type)                                                                        \
    extern "C" __attribute__((visibility("default"))) ::skyloom::native::Service* skyloom_service_1( \
        ::skyloom::native::Context& context, std::string_view arguments) {                           \
        return new Type(context, arguments);                                                         \
    }
// NOLINTEND(bugprone-macro-parentheses)
