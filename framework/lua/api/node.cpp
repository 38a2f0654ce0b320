// What a service can learn about itself and its node: address, clocks, settings, statistics, log and trace.
#include "framework/core/actor/node.h"

#include <array>

#include "framework/core/actor/names.h"
#include "framework/core/actor/registry.h"
#include "framework/core/log/log_line.h"
#include "framework/core/scheduler/hundredths.h"
#include "framework/core/text/error.h"
#include "framework/lua/api/api.h"
#include "framework/lua/binding/binding.h"
#include "framework/lua/dispatch/dispatcher.h"
#include "framework/lua/vm/traceback.h"

namespace skyloom::lua::api {

namespace {

using std::chrono::seconds;
using Seconds = std::chrono::duration<double>;

Address self(Service& service) { return service.address(); }

std::string address_text(lua_State* L) {
    if (lua_type(L, 1) == LUA_TNUMBER) return to_text(static_cast<Address>(luaL_checkinteger(L, 1)));
    lua_settop(L, 1);
    luaL_tolstring(L, 1, nullptr);
    return std::string(view(L, -1));
}

std::tuple<std::uint32_t, bool> harbor_of(Address address, Service& service) {
    const auto harbor = [](Address of) { return static_cast<std::uint32_t>(of) >> Registry::harbor_shift; };
    return {harbor(address), harbor(address) != 0 && harbor(address) != harbor(service.address())};
}

Pushed local_name(std::string_view name, Service& service, lua_State* L) {
    const Address owner = name.starts_with('.') ? service.node().names().find(name) : Address::none;
    return {owner != Address::none ? push(L, owner) : 0};
}

std::int64_t start_time(Service& service) { return stepped_start_time(service.node().clock()).count(); }

std::int64_t now(Service& service) { return hundredths_since_start(service.node().clock()); }

double time(Service& service) {
    const Clock& clock = service.node().clock();
    const WallTime unstepped = clock.started_at() + clock.now();
    const WallTime wall = clock.wall_time();
    // Two clocks are never read at one instant, so use that of `now` until the system's has jumped.
    const WallTime chosen = std::chrono::abs(wall - unstepped) < Milliseconds(10) ? unstepped : wall;
    const seconds start = first_start_time(clock);
    const std::int64_t hundredths =
        std::chrono::floor<std::chrono::duration<std::int64_t, std::centi>>(chosen.time_since_epoch() - start).count();
    return static_cast<double>(hundredths) / 100 + static_cast<double>(start.count());
}

std::int64_t nanoseconds(Service& service) { return service.node().clock().now().count(); }

std::optional<std::string> get_setting(std::string_view key, Service& service) {
    return service.node().settings().find(key);
}

std::optional<std::string> peek_setting(std::string_view key, Service& service) {
    return service.node().settings().peek(key);
}

bool was_setting_read(std::string_view key, Service& service) { return service.node().settings().was_read(key); }

bool flag_setting(std::string_view key, bool otherwise, Service& service) {
    return service.node().settings().flag(key, otherwise);
}

std::int64_t integer_setting(std::string_view key, std::int64_t otherwise, std::int64_t least, std::int64_t most,
                             Service& service) {
    return service.node().settings().integer(key, otherwise, least, most);
}

double seconds_setting(std::string_view key, double otherwise, double least, double most, Service& service) {
    return Seconds(service.node().settings().seconds(key, otherwise, least, most)).count();
}

void set_setting(std::string_view key, std::string_view value, Service& service) {
    if (!service.node().settings().add(key, value)) throw Error("Can't setenv exist key : {}", key);
}

template <LogLevel level>
void log(lua_State* L, Service& service) {
    const int count = std::max(lua_gettop(L), 1);
    lua_settop(L, count);
    luaL_Buffer line;
    luaL_buffinit(L, &line);
    for (int index = 1; index <= count; ++index) {
        if (index > 1) luaL_addchar(&line, ' ');
        if constexpr (level == LogLevel::info) {
            luaL_tolstring(L, index, nullptr);
        } else {
            push_error_text(L, index);
        }
        luaL_addvalue(&line);
    }
    luaL_pushresult(&line);
    service.log(view(L, -1), level);
}

int describe_value(lua_State* L) {
    lua_settop(L, 1);
    push_error_text(L, 1);
    return 1;
}

/// `rank` counts the levels from 1.
void write_log_line(std::uint8_t rank, std::string_view line, std::optional<std::string_view> message,
                    std::optional<std::string_view> fields, Service& service) {
    auto details = std::make_unique<LogDetails>(std::min(static_cast<LogLevel>(rank - 1), LogLevel::error));
    details->message = message;
    details->fields = fields.value_or("");
    service.node().log(service.address(), line, std::move(details));
}

std::size_t mailbox_length(Service& service) { return service.slot().mailbox.length(); }

bool take_endless(Service& service) {
    const bool endless = service.slot().endless.get();
    service.slot().endless.set(false);
    return endless;
}

Pushed statistic(std::string_view what, Service& service, lua_State* L) {
    const ServiceSlot& slot = service.slot();
    if (what == "mqlen") return {push(L, mailbox_length(service))};
    if (what == "message") return {push(L, slot.messages.get())};
    if (what == "endless") return {push(L, take_endless(service) ? 1 : 0)};
    if (what == "cpu") return {push(L, Seconds(slot.cpu_time.get()).count())};
    if (what == "time" && slot.turn_began.get() != Nanoseconds::zero()) {
        return {push(L, Seconds(std::chrono::steady_clock::now().time_since_epoch() - slot.turn_began.get()).count())};
    }
    return {push(L, 0)};
}

void trace(std::optional<std::string_view> note, lua_State* L) {
    Dispatcher& dispatcher = Dispatcher::of(L);
    if (dispatcher.current() != nullptr) dispatcher.tracer().begin(*dispatcher.current(), note.value_or(""));
}

std::optional<std::string> trace_tag(lua_State* L) {
    const Dispatcher& dispatcher = Dispatcher::of(L);
    if (dispatcher.tracing() == nullptr || dispatcher.current() == nullptr) return std::nullopt;
    return std::optional<std::string>(dispatcher.tracing()->tag_of(*dispatcher.current()));
}

void trace_log(std::string_view tag, std::string_view event, lua_State* L) {
    Dispatcher::of(L).tracer().write(tag, event);
}

}  // namespace

Functions node() {
    static constexpr auto functions = std::to_array<luaL_Reg>({
        {"self", bind<self>},
        {"address", bind<address_text>},
        {"harbor", bind<harbor_of>},
        {"localname", bind<local_name>},
        {"now", bind<now>},
        {"time", bind<time>},
        {"starttime", bind<start_time>},
        {"hpc", bind<nanoseconds>},
        {"getenv", bind<get_setting>},
        {"setenv", bind<set_setting>},
        {"error", bind<log<LogLevel::info>>},
        {"mqlen", bind<mailbox_length>},
        {"endless", bind<take_endless>},
        {"stat", bind<statistic>},
        {"trace", bind<trace>},
        {"tracetag", bind<trace_tag>},
        {"tracelog", bind<trace_log>},
    });
    return functions;
}

Functions logger() {
    static constexpr auto functions = std::to_array<luaL_Reg>({
        {"warn", bind<log<LogLevel::warn>>},
        {"error", bind<log<LogLevel::error>>},
        {"write", bind<write_log_line>},
        {"describe", describe_value},
        {"traceback", add_traceback},
    });
    return functions;
}

Functions config() {
    static constexpr auto functions = std::to_array<luaL_Reg>({
        {"flag", bind<flag_setting>},
        {"integer", bind<integer_setting>},
        {"seconds", bind<seconds_setting>},
        {"peek", bind<peek_setting>},
        {"was_read", bind<was_setting_read>},
    });
    return functions;
}

}  // namespace skyloom::lua::api
