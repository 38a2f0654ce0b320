#include "services/agent/desk.h"

#include <vector>

#include "framework/lua/binding.h"
#include "framework/lua/runtime.h"
#include "services/agent/timings.h"
#include "services/codec/lua_value.h"
#include "services/codec/value.h"

namespace skyloom::agent {

namespace {

using NodeMetrics = lua::Context<metrics::Metrics>;

/// The requests that one service has taken and not yet answered. Its VM owns it. That service's turns only.
class Desk {
public:
    /// It can raise.
    static Desk& of(lua_State* L) {
        static constexpr char key = 0;
        if (lua_rawgetp(L, LUA_REGISTRYINDEX, &key) == LUA_TNIL) {
            lua_pop(L, 1);
            new (lua_newuserdatauv(L, sizeof(Desk), 0)) Desk();
            lua_createtable(L, 0, 1);
            lua_pushcfunction(L, collect);
            lua_setfield(L, -2, "__gc");
            lua_setmetatable(L, -2);
            lua_pushvalue(L, -1);
            lua_rawsetp(L, LUA_REGISTRYINDEX, &key);
        }
        auto* desk = static_cast<Desk*>(lua_touserdata(L, -1));
        lua_pop(L, 1);
        return *desk;
    }

    /// Takes `receipt`, which must be a request.
    Ticket add(std::unique_ptr<Receipt>& receipt) {
        if (free_.empty()) {
            places_.emplace_back();
            free_.push_back(static_cast<Ticket>(places_.size() - 1));
        }
        const Ticket ticket = free_.back();
        free_.pop_back();
        places_[static_cast<std::size_t>(ticket)].reset(static_cast<Request*>(receipt.release()));
        return ticket;
    }

    Request& at(Ticket ticket) const {
        const auto place = static_cast<std::size_t>(ticket);
        if (place >= places_.size() || !places_[place]) throw Error("the request has been answered already");
        return *places_[place];
    }

    /// `code` is that of a refusal.
    void remove(lua_State* L, NodeMetrics metrics, Ticket ticket, std::string_view code = {}) {
        if (const Request& request = at(ticket); request.arrived_at) {
            timings_.record(*metrics, request, code, lua::service_of(L).node().clock().now() - *request.arrived_at);
        }
        places_[static_cast<std::size_t>(ticket)].reset();
        free_.push_back(ticket);
    }

private:
    /// Leaves an empty desk, which owns nothing, for any finalizer that runs later.
    static int collect(lua_State* L) {
        *static_cast<Desk*>(lua_touserdata(L, 1)) = Desk();
        return 0;
    }

    std::vector<std::unique_ptr<Request>> places_;
    std::vector<Ticket> free_;
    Timings timings_;
};

std::tuple<Ticket, PlayerId> take(lua_State* L) {
    Desk& desk = Desk::of(L);
    Message* message = lua::message_in_hand(L);
    const auto* request = message != nullptr ? dynamic_cast<const Request*>(message->receipt.get()) : nullptr;
    if (request == nullptr) throw Error("this socket message holds no request of a client");
    return {desk.add(message->receipt), request->player()};
}

lua::Pushed open(lua_State* L, Ticket ticket) {
    Request& request = request_of(L, ticket);
    lua::push(L, request.envelope().command);
    if (request.envelope().arguments.empty()) {
        lua_newtable(L);
    } else {
        codec::push_value(L, request.envelope().arguments);
    }
    request.mark_started();
    return {2};
}

void reply(lua_State* L, NodeMetrics metrics, Ticket ticket) {
    Desk& desk = Desk::of(L);
    Request& request = desk.at(ticket);
    try {
        request.reply(request.envelope().id ? codec::value_at(L, 2) : std::string());
    } catch (const codec::ValueError& error) {
        throw Error("cannot reply to {}: {}", request.envelope().command, error.describe("result"));
    }
    desk.remove(L, metrics, ticket);
}

void refuse(lua_State* L, NodeMetrics metrics, Ticket ticket, std::string_view code, std::string_view message) {
    Desk& desk = Desk::of(L);
    desk.at(ticket).refuse(code, message);
    desk.remove(L, metrics, ticket, code);
}

void close(lua_State* L, NodeMetrics metrics, Ticket ticket) { Desk::of(L).remove(L, metrics, ticket); }

constexpr std::array functions{
    luaL_Reg{"take", lua::bind<take>},     luaL_Reg{"open", lua::bind<open>},   luaL_Reg{"reply", lua::bind<reply>},
    luaL_Reg{"refuse", lua::bind<refuse>}, luaL_Reg{"close", lua::bind<close>},
};

}  // namespace

Request& request_of(lua_State* L, Ticket ticket) { return Desk::of(L).at(ticket); }

void add_request_module(lua::Runtime& runtime, metrics::Metrics& metrics) {
    declare_timings(metrics);
    runtime.add_module("skyloom.internal.requests", functions, &metrics);
}

}  // namespace skyloom::agent
