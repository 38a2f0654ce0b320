// The C API's `skynet_command`, and the clocks, timers and settings that it also gives as functions.
#include <array>
#include <ctime>

#include "framework/core/actor/registry.h"
#include "framework/core/scheduler/hundredths.h"
#include "framework/core/text/error.h"
#include "services/native/c_api/functions.h"
#include "services/native/c_service.h"

namespace skyloom::native {

namespace {

/// A command's result, which lasts until this thread's next command.
template <typename... Values>
const char* answer(fmt::format_string<Values...> format, Values&&... values) {
    thread_local std::array<char, 32> text{};
    *fmt::format_to_n(text.data(), text.size() - 1, format, std::forward<Values>(values)...).out = '\0';
    return text.data();
}

const char* answer_address(Address address) {
    return address != Address::none ? answer(":{:x}", static_cast<std::uint32_t>(address)) : nullptr;
}

bool start_timer(Node& node, Address service, int hundredths, Session session) {
    const Session stored = session != 0 ? session : CService::timer_without_session;
    return node.set_tick(service, hundredths * ServiceSlot::hundredth, stored);
}

const char* find_setting(CApi& api, std::string_view key) {
    const auto value = api.node().settings().find(key);
    return value ? api.lasting(*value) : nullptr;
}

void add_setting(Node& node, std::string_view key, std::string_view value) {
    if (!node.settings().add(key, value)) throw Error(R"(the key "{}" is set already, and keeps its value)", key);
}

/// One call of `skynet_command`.
struct Command {
    CApi& api;
    Node& node;
    Address self;
    /// The whole parameter, its first word, and what follows the space after that.
    std::string text;
    std::string first;
    std::optional<std::string> rest;

    Address find(const std::string& name) const { return Address{skynet_queryname(context_of(self), name.c_str())}; }

    const char* give_name(Address owner) const {
        if (!first.starts_with('.')) throw Error(R"(a name that C gives starts with a dot, and "{}" does not)", first);
        return skynet_handle_namehandle(static_cast<std::uint32_t>(owner), first.c_str() + 1);
    }

    const char* set_timeout() const {
        const Session session = api.new_session(self);
        start_timer(node, self, std::atoi(text.c_str()), session);
        return answer("{}", session);
    }

    const char* launch() const {
        const std::string arguments = rest ? rest->substr(0, rest->find_first_of("\r\n")) : "";
        const skynet_context* made = skynet_context_new(first.c_str(), rest ? arguments.c_str() : nullptr);
        return made != nullptr ? answer(":{:08X}", static_cast<std::uint32_t>(address_of(made))) : nullptr;
    }

    const char* statistic() const {
        using Seconds = std::chrono::duration<double>;
        const char* result = answer("");
        node.registry().with(self, [&](ServiceSlot& slot) {
            if (text == "mqlen") result = answer("{}", slot.mailbox.length());
            if (text == "message") result = answer("{}", slot.messages.get());
            if (text == "cpu") result = answer("{:f}", Seconds(slot.cpu_time.get()).count());
            if (text == "endless") {
                result = answer("{:d}", slot.endless.get());
                slot.endless.set(false);
            }
            if (text == "time") {
                const Nanoseconds began = slot.turn_began.get();
                const Nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
                result = answer("{:f}", began != Nanoseconds::zero() ? Seconds(now - began).count() : 0.0);
            }
        });
        return result;
    }

    const char* run(std::string_view name) const {
        if (name == "TIMEOUT") return set_timeout();
        if (name == "REG") return text.empty() ? answer_address(self) : give_name(self);
        if (name == "NAME") return give_name(find(rest.value_or("")));
        if (name == "QUERY") return answer_address(find(text));
        if (name == "LAUNCH") return launch();
        if (name == "GETENV") return find_setting(api, text);
        if (name == "STARTTIME") return answer("{}", stepped_start_time(node.clock()).count());
        if (name == "STAT") return statistic();
        if (name == "MONITOR" && text.empty()) return answer_address(node.exit_monitor());
        run_without_result(name);
        return nullptr;
    }

    void run_without_result(std::string_view name) const {
        if (name == "EXIT" || name == "KILL") {
            skynet_handle_retire(static_cast<std::uint32_t>(name == "EXIT" ? self : find(first)));
        } else if (name == "SETENV") {
            if (!rest) throw Error(R"(SETENV takes a key, a space and a value, not "{}")", text);
            add_setting(node, first, *rest);
        } else if (name == "ABORT") {
            node.shut_down();
        } else if (name == "MONITOR") {
            node.set_exit_monitor(find(first));
        } else if (name == "LOGON" || name == "LOGOFF") {
            node.registry().with(find(first), [&](ServiceSlot& slot) { slot.wants_message_log.set(name == "LOGON"); });
        } else if (name == "SIGNAL") {
            node.signal(find(first), rest ? static_cast<int>(std::strtol(rest->c_str(), nullptr, 0)) : 0);
        } else {
            throw Error(R"(there is no command "{}")", name);
        }
    }
};

}  // namespace

extern "C" {

const char* skynet_command(skynet_context* context, const char* name, const char* parameter) {
    return CApi::call<const char*>(__func__, context, nullptr, [&](CApi& api) {
        const std::string text(text_at(parameter));
        const std::size_t space = text.find_first_of(" \t\r\n");
        const auto rest = space != std::string::npos ? std::optional(text.substr(space + 1)) : std::nullopt;
        return Command{api, api.node(), address_of(context), text, text.substr(0, space), rest}.run(text_at(name));
    });
}

int skynet_timeout(std::uint32_t service, int hundredths, int session) {
    return CApi::call(__func__, nullptr, -1, [&](CApi& api) {
        return start_timer(api.node(), Address{service}, hundredths, session) ? session : -1;
    });
}

std::uint64_t skynet_now() {
    return CApi::call<std::uint64_t>(__func__, nullptr, 0,
                                     [](CApi& api) { return hundredths_since_start(api.node().clock()); });
}

std::uint32_t skynet_starttime() {
    return CApi::call<std::uint32_t>(__func__, nullptr, 0,
                                     [](CApi& api) { return stepped_start_time(api.node().clock()).count(); });
}

/// This thread's CPU time, in microseconds.
std::uint64_t skynet_thread_time() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (std::chrono::seconds(time.tv_sec) + Nanoseconds(time.tv_nsec)) / std::chrono::microseconds(1);
}

const char* skynet_getenv(const char* key) {
    return CApi::call<const char*>(__func__, nullptr, nullptr,
                                   [&](CApi& api) { return find_setting(api, text_at(key)); });
}

void skynet_setenv(const char* key, const char* value) {
    CApi::call(__func__, nullptr, [&](CApi& api) { add_setting(api.node(), text_at(key), text_at(value)); });
}

}  // extern "C"

}  // namespace skyloom::native
