#pragma once

#include <cstdint>
#include <lua.hpp>

#include "framework/core/actor/message.h"
#include "framework/core/scheduler/timer_queue.h"
#include "framework/lua/vm/internals/journal.h"

namespace skyloom::lua {

class Dispatcher;

/// The request that a handler's coroutine was started for.
struct Request {
    Caller caller;
    /// The coroutine is a handler, not a fork or a timer.
    bool exists = false;
    /// `ret` and `response` may still take it.
    bool open = false;
    /// If the coroutine ended now, the caller would have to be failed.
    bool owed = false;
};

/// One of the dispatcher's coroutines. It lives in the Lua heap, beside its thread. Its service's turns only.
struct Task : QueueLink<Task> {
    enum class State : std::uint8_t {
        pooled,
        forked,
        running,
        // In these it has a session.
        timed,
        calling,
        sleeping,
        waiting,
        /// It called `exit`, and is never resumed.
        exited,
    };

    bool is_suspended() const { return state >= State::timed; }

    Dispatcher* dispatcher = nullptr;
    lua_State* thread = nullptr;
    State state = State::pooled;
    /// It sleeps or waits with its own thread as the token, which needs no entry in the table of sleepers.
    bool is_own_token = false;
    /// It was killed while in the fork queue.
    bool cancelled = false;
    /// It is a unit, and in the game's code: see api/observer.h.
    bool is_observed = false;
    /// It has started a fork or a timer while it was observed.
    bool has_spawned = false;
    /// What its tables are stamped with, while it is not running.
    Age age = no_age;
    Request request;
    Session session = 0;
    Address callee = Address::none;
    TimerId timer;
    /// Owned. Its message counts as handled only when the handler has ended.
    Receipt* receipt = nullptr;
};

/// Every thread's extra space points to a task, and so to its dispatcher. For a thread that the program made, it is
/// `Dispatcher::foreign_task`, or the task inside which the thread is running.
inline Task*& task_of(lua_State* L) { return *static_cast<Task**>(lua_getextraspace(L)); }

}  // namespace skyloom::lua
