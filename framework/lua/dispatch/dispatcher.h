#pragma once

#include <atomic>
#include <memory>
#include <string_view>
#include <vector>

#include "framework/core/actor/service.h"
#include "framework/core/actor/session_table.h"
#include "framework/lua/dispatch/coroutine_pool.h"
#include "framework/lua/dispatch/stopwatches.h"
#include "framework/lua/dispatch/tracer.h"
#include "framework/lua/vm/vm.h"

namespace skyloom::lua {

class Host;

/// A message as the dispatcher needs it: a filter may have changed any part.
struct Delivery {
    MessageType type = MessageType::text;
    Caller caller;
    bool awaited = false;
    std::string_view bytes;
};

/// Runs one service's messages in coroutines. After a message, and after each coroutine that suspends or ends, it
/// drains the wakeup queue, then the error queue, and then the fork queue. That service's turns only.
class Dispatcher {
public:
    /// Why the running coroutine was resumed.
    enum class Cause { reply, failure, wakeup };

    Dispatcher(Host& host, Service& service, Vm& vm);
    ~Dispatcher();

    static Dispatcher& of(lua_State* L) { return *task_of(L)->dispatcher; }

    /// Before any Lua code runs. It can raise.
    static void attach(lua_State* L);

    /// Throws `Raised`, with the error on the main thread, only when there is no memory for a coroutine.
    void dispatch(const Delivery& delivery);
    void drain();

    Host& host() const { return host_; }
    Service& service() const { return service_; }
    /// Null outside the dispatcher's coroutines.
    Task* current() const { return current_; }
    /// What the running coroutine was started or resumed for.
    const Delivery& delivery() const { return *delivery_; }
    Cause cause() const { return cause_; }

    /// Moves a function and its arguments, at `first` and above on `L`, into a new task.
    Task& make_task(lua_State* L, int first);
    void fork(Task& task);
    /// A delay in whole hundredths does not drift (see `ServiceSlot::set_tick`). Any other is never early.
    TimerId set_timer(Milliseconds delay, Session session);
    void start_after(Task& task, Milliseconds delay);
    /// The same for the function on top of `L`, which gets a coroutine only when it is due. It can raise.
    void call_after(lua_State* L, Milliseconds delay);
    /// Gives such a timer its coroutine now.
    Task& make_timer_task(lua_State* L, Session session);
    /// Ends a task that is suspended or has not started, and fails its caller. False for any other.
    bool kill(Task& task);
    /// Fails the call that a task waits for, and drops its reply. False if the task is not in a call.
    bool fail_call(Task& task, std::string_view reason);

    bool can_suspend(lua_State* L) const { return task_of(L) == current_ && lua_isyieldable(L) != 0; }
    /// The task that `L` runs for. Throws, with `what` in the message, if it cannot suspend.
    Task& suspendable(lua_State* L, const char* what) const {
        if (!can_suspend(L)) refuse_to_suspend(what);
        return *current_;
    }

    /// Gives the running task a session, on which it waits once it has yielded.
    Session begin_wait(Task& task, Task::State state) {
        task.session = sessions_.add(&task);
        task.state = state;
        return task.session;
    }
    /// Undoes `begin_wait`, for a task that will not yield after all.
    void cancel_wait(Task& task);
    Session new_session() { return sessions_.next(); }
    const SessionTable<Task*>& sessions() const { return sessions_; }

    /// The task that sleeps or waits on the token at `index`, or null. It does not raise.
    Task* sleeper(lua_State* L, int index);
    /// Queues the token at `index`. It can raise.
    void queue_wakeup(lua_State* L, int index);
    /// Queues the failure of every call to `callee`.
    void queue_errors(Address callee);

    /// An even age that nothing in this service has had.
    Age new_age() { return last_age_ += 2; }
    /// Has `kept_stray_handler` run once the forks have. It does not use Lua.
    void note_stray() { has_stray_ = true; }

    /// Has `kept_wake_handler` run once, before the next message.
    void await_message() { awaits_message_ = true; }

    /// Nothing more is resumed.
    void halt() { halted_ = true; }
    /// Fails every request that is still owed an answer, and may close the suspended coroutines.
    void abandon_all(std::string_view reason, bool close_coroutines);

    /// Frees what has gone unused since the last call. True if that was much.
    bool trim();
    bool has_surplus() const { return pool_.has_surplus() || sessions_.capacity() > trimmed_sessions_; }

    Tracer& tracer();
    /// Null until `tracer` is first called.
    Tracer* tracing() const { return tracer_.get(); }

    /// `lua_resume`, under the thread's stopwatch if it has one.
    int run(lua_State* thread, lua_State* from, int arguments, int* results) {
        if (stopwatches_) stopwatches_->on_resume(thread);
        const int status = lua_resume(thread, from, arguments, results);
        if (stopwatches_) stopwatches_->on_suspend(thread);
        return status;
    }
    Stopwatches& stopwatches();

    /// The thread whose code is running, for a signal handler to hook. Null between messages.
    std::atomic<lua_State*> running = nullptr;
    /// What `task_of` returns for a thread that the program made. The second is for one that waits inside a task.
    Task foreign_task;
    Task blocked_foreign_task;
    /// The task of each session whose function waits in `kept_timers`.
    Task timer_task;

private:
    static constexpr std::size_t many = 1024;

    [[noreturn]] void refuse_to_suspend(const char* what) const;
    void start_handler(const Delivery& delivery);
    void take_reply(const Delivery& delivery);
    void end_wait(Task& task);
    /// True if the task is suspended afterwards.
    bool resume(Task& task, int arguments);
    void report_failure(Task& task, int status);
    void log_failure(const Task& task, std::string_view traceback);
    void close(Task& task);
    bool run_wakeup();
    bool run_error();
    bool run_fork();
    bool run_stray_handler();
    bool run_kept(bool& is_due, Kept handler);
    Task& take_task(lua_State* L);
    void note_spawn();

    Task* current_ = nullptr;
    const Delivery* delivery_ = nullptr;
    Cause cause_ = Cause::reply;
    bool halted_ = false;
    bool has_stray_ = false;
    bool awaits_message_ = false;
    Age last_age_ = no_age;
    /// The VM's.
    Age* age_ = nullptr;
    Host& host_;
    Service& service_;
    Vm& vm_;
    /// A null task is a cancelled wait, whose reply is dropped.
    SessionTable<Task*> sessions_;
    std::size_t trimmed_sessions_ = many;
    CoroutinePool pool_;
    std::unique_ptr<Tracer> tracer_;
    std::unique_ptr<Stopwatches> stopwatches_;
    /// The queued tokens are `kept_wakeups[wakeups_done_ + 1]` to `kept_wakeups[wakeups_queued_]`.
    lua_Integer wakeups_done_ = 0;
    lua_Integer wakeups_queued_ = 0;
    IntrusiveQueue<Task> forks_;
    /// In reverse order.
    std::vector<Session> errors_;
};

}  // namespace skyloom::lua
