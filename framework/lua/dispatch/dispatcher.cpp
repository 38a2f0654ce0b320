#include "framework/lua/dispatch/dispatcher.h"

#include <algorithm>

#include "framework/core/actor/service_slot.h"
#include "framework/core/text/error.h"
#include "framework/lua/binding/binding.h"
#include "framework/lua/dispatch/handlers.h"
#include "framework/lua/dispatch/host.h"
#include "framework/lua/dispatch/refusals.h"
#include "framework/lua/dispatch/wrappers.h"
#include "framework/lua/vm/traceback.h"

namespace skyloom::lua {

using State = Task::State;

namespace {

void drop_receipt(Task& task) { delete std::exchange(task.receipt, nullptr); }

/// Resetting a failed thread returns its own error again, which is already logged, unless a `__close` raises another.
void close_variables(lua_State* thread, const Service& service) {
    const bool had_failed = lua_status(thread) > LUA_YIELD;
    const void* reported = had_failed ? lua_topointer(thread, -1) : nullptr;
    if (lua_closethread(thread, nullptr) != LUA_OK && !(had_failed && lua_topointer(thread, -1) == reported)) {
        service.log(fmt::format("error in __close ({})", error_text(thread)), LogLevel::warn);
    }
    lua_settop(thread, 0);
}

}  // namespace

Dispatcher::Dispatcher(Host& host, Service& service, Vm& vm)
    : host_(host), service_(service), vm_(vm), pool_(foreign_task) {
    foreign_task.dispatcher = this;
    blocked_foreign_task.dispatcher = this;
}

Dispatcher::~Dispatcher() = default;

void Dispatcher::attach(lua_State* L) {
    of(L).age_ = &age_of(L);
    // Reserves the registry's `Kept` indexes, so that `luaL_ref` never gives them to a C module.
    do {
        lua_pushboolean(L, 0);
    } while (luaL_ref(L, LUA_REGISTRYINDEX) < kept_end - 1);
    for (const Kept table : {kept_coroutines, kept_sleepers, kept_wakeups, kept_timers, kept_init_lists}) {
        lua_newtable(L);
        set_kept(L, table);
    }
    lua_pushliteral(L, "__pairs");
    set_kept(L, kept_pairs_name);
}

void Dispatcher::dispatch(const Delivery& delivery) {
    if (awaits_message_) [[unlikely]]
        run_kept(awaits_message_, kept_wake_handler);
    if (delivery.type == MessageType::response || delivery.type == MessageType::error) {
        take_reply(delivery);
    } else if (delivery.type == MessageType::trace) {
        tracer().expect(delivery.caller.address, delivery.bytes);
    } else {
        start_handler(delivery);
    }
    drain();
}

void Dispatcher::drain() {
    while (!halted_ && (run_wakeup() || run_error() || run_fork() || run_stray_handler())) {
    }
}

void Dispatcher::start_handler(const Delivery& delivery) {
    Task& task = take_task(vm_.main());
    const bool is_stray = delivery.type == MessageType::response;
    if (!is_stray) task.request = {delivery.caller, true, true, delivery.awaited};
    if (tracer_) tracer_->on_request(task, delivery.type);
    delivery_ = &delivery;
    lua_pushcfunction(task.thread, is_stray ? serve_stray_response : serve_request);
    if (!resume(task, 0)) return;
    if (Message* message = host_.current_message()) task.receipt = message->receipt.release();
}

void Dispatcher::take_reply(const Delivery& delivery) {
    const bool failed = delivery.type == MessageType::error;
    Task* const* entry = sessions_.find(delivery.caller.session);
    if (entry == nullptr) {
        if (!failed) start_handler(delivery);
        if (failed && delivery.caller.session == 0) queue_errors(delivery.caller.address);
        return;
    }
    Task* task = *entry;
    if (failed && task != nullptr && task->state != State::calling) return;
    if (task == &timer_task) task = &make_timer_task(vm_.main(), delivery.caller.session);
    sessions_.remove(delivery.caller.session);
    if (task == nullptr) return;
    if (tracer_) tracer_->note(*task, "resume");
    delivery_ = &delivery;
    cause_ = failed ? Cause::failure : Cause::reply;
    resume(*task, 0);
}

bool Dispatcher::run_wakeup() {
    if (wakeups_done_ == wakeups_queued_) return false;
    lua_State* L = vm_.main();
    push_kept(L, kept_wakeups);
    lua_rawgeti(L, -1, ++wakeups_done_);
    Task* task = sleeper(L, -1);
    lua_pushnil(L);
    lua_rawseti(L, -3, wakeups_done_);
    lua_pop(L, 2);
    if (wakeups_done_ == wakeups_queued_) wakeups_done_ = wakeups_queued_ = 0;
    if (task == nullptr) return true;
    end_wait(*task);
    if (tracer_) tracer_->note(*task, "resume");
    cause_ = Cause::wakeup;
    resume(*task, 0);
    return true;
}

bool Dispatcher::run_error() {
    if (errors_.empty()) return false;
    const Session session = errors_.back();
    errors_.pop_back();
    Task* const* entry = sessions_.find(session);
    if (entry == nullptr || *entry == nullptr) return true;
    fail_call(**entry, "the service has been reported down");
    return true;
}

bool Dispatcher::fail_call(Task& task, std::string_view reason) {
    if (task.state != State::calling) return false;
    end_wait(task);
    const Delivery failure{MessageType::error, {task.callee, task.session}, false, reason};
    delivery_ = &failure;
    cause_ = Cause::failure;
    resume(task, 0);
    delivery_ = nullptr;
    return true;
}

bool Dispatcher::run_fork() {
    Task* task = forks_.pop();
    if (task == nullptr) return false;
    if (task->cancelled) {
        pool_.discard(vm_.main(), *task);
    } else {
        resume(*task, std::max(lua_gettop(task->thread) - 1, 0));
    }
    return true;
}

bool Dispatcher::run_stray_handler() { return has_stray_ && run_kept(has_stray_, kept_stray_handler); }

bool Dispatcher::run_kept(bool& is_due, Kept handler) {
    Task& task = take_task(vm_.main());
    is_due = false;
    push_kept(task.thread, handler);
    resume(task, 0);
    return true;
}

Task& Dispatcher::take_task(lua_State* L) {
    Task& task = pool_.take(L);
    task.age = new_age();
    task.is_observed = false;
    return task;
}

bool Dispatcher::resume(Task& task, int arguments) {
    const Age outer_age = std::exchange(*age_, task.age);
    Task* outer_task = std::exchange(current_, &task);
    lua_State* outer_thread = running.load(std::memory_order_relaxed);
    running.store(task.thread, std::memory_order_relaxed);
    task.state = State::running;
    task.is_own_token = false;
    int results = 0;
    const int status = run(task.thread, outer_thread, arguments, &results);
    task.age = *age_;
    const bool is_suspended = status == LUA_YIELD && task.is_suspended();
    if (status == LUA_OK) {
        drop_receipt(task);
        if (tracer_) tracer_->on_end(task, "end");
        pool_.put_back(task);
    } else if (!is_suspended) {
        report_failure(task, status);
    }
    running.store(outer_thread, std::memory_order_relaxed);
    current_ = outer_task;
    *age_ = outer_age;
    return is_suspended;
}

void Dispatcher::report_failure(Task& task, int status) {
    // A refusal is no fault, unless nobody hears it.
    if (const auto refusal =
            task.request.owed && status == LUA_ERRRUN ? refusal_as_failure(task.thread) : std::nullopt) {
        service_.fail(task.request.caller, *refusal);
    } else {
        // The report must be made even when memory is what ran out.
        const std::size_t limit = vm_.set_limit(Vm::unlimited);
        const Failure failure = describe_failure(vm_.main(), task.thread, status);
        vm_.set_limit(limit);
        if (!host_.is_unwinding_for_exit()) log_failure(task, failure.traceback);
        if (task.request.owed) service_.fail(task.request.caller, failure.reason);
    }
    if (tracer_) tracer_->on_end(task, "error");
    host_.end_interrupt();
    close(task);
    pool_.discard(vm_.main(), task);
}

void Dispatcher::log_failure(const Task& task, std::string_view traceback) {
    lua_State* L = vm_.main();
    running.store(L, std::memory_order_relaxed);
    const auto wrapped = wrapped_traceback(L, task.thread, traceback.substr(0, traceback.rfind("\nstack traceback:")));
    if (wrapped) traceback = *wrapped;
    if (!HeldFailures::hold(L, traceback)) service_.log(traceback, LogLevel::error);
}

// Runs the task's `__close` handlers, which must not be able to reply or to suspend.
void Dispatcher::close(Task& task) {
    drop_receipt(task);
    task.request = {};
    task.state = State::running;
    task.is_own_token = false;
    Task* outer_task = std::exchange(current_, nullptr);
    lua_State* outer_thread = running.exchange(task.thread, std::memory_order_relaxed);
    close_variables(task.thread, service_);
    running.store(outer_thread, std::memory_order_relaxed);
    current_ = outer_task;
}

void Dispatcher::note_spawn() {
    if (current_ != nullptr && current_->is_observed) current_->has_spawned = true;
}

Task& Dispatcher::make_task(lua_State* L, int first) {
    note_spawn();
    Task& task = take_task(L);
    const int count = lua_gettop(L) - first + 1;
    if (count >= LUA_MINSTACK && lua_checkstack(task.thread, count + 1) == 0) {
        pool_.put_back(task);
        throw Error("no room for {} arguments", count - 1);
    }
    lua_xmove(L, task.thread, count);
    return task;
}

void Dispatcher::fork(Task& task) {
    task.state = State::forked;
    forks_.push(task);
}

TimerId Dispatcher::set_timer(Milliseconds delay, Session session) {
    const bool is_whole = delay % ServiceSlot::hundredth == Milliseconds::zero();
    return is_whole ? service_.slot().set_tick(delay, session) : service_.set_timer(delay, session);
}

void Dispatcher::start_after(Task& task, Milliseconds delay) {
    task.timer = set_timer(delay, begin_wait(task, State::timed));
}

void Dispatcher::call_after(lua_State* L, Milliseconds delay) {
    note_spawn();
    // Storing the function can raise, so the session is first added as a cancelled wait.
    const Session session = sessions_.add(nullptr);
    set_timer(delay, session);
    push_kept(L, kept_timers);
    lua_pushvalue(L, -2);
    lua_rawseti(L, -2, session);
    *sessions_.find(session) = &timer_task;
}

Task& Dispatcher::make_timer_task(lua_State* L, Session session) {
    Task& task = take_task(L);
    push_kept(task.thread, kept_timers);
    lua_rawgeti(task.thread, 1, session);
    lua_pushnil(task.thread);
    lua_rawseti(task.thread, 1, session);
    lua_replace(task.thread, 1);
    task.state = State::timed;
    task.session = session;
    task.timer = {};
    *sessions_.find(session) = &task;
    return task;
}

bool Dispatcher::kill(Task& task) {
    if (task.state == State::forked && !task.cancelled) {
        task.cancelled = true;
        lua_settop(task.thread, 0);
        return true;
    }
    if (!task.is_suspended() || task.state == State::exited) return false;
    end_wait(task);
    if (task.request.owed) service_.fail(task.request.caller, "its handler was killed");
    if (tracer_) tracer_->on_end(task, "killed");
    close(task);
    pool_.discard(vm_.main(), task);
    return true;
}

// If a reply or an expiry may still come, the session stays taken until it does.
void Dispatcher::end_wait(Task& task) {
    const bool has_timer = task.state == State::sleeping || task.state == State::timed;
    if (task.state == State::waiting || (has_timer && service_.cancel_timer(task.timer))) {
        sessions_.remove(task.session);
    } else {
        *sessions_.find(task.session) = nullptr;
    }
}

void Dispatcher::cancel_wait(Task& task) {
    sessions_.remove(task.session);
    task.state = State::running;
}

void Dispatcher::refuse_to_suspend(const char* what) const {
    throw Error("{} cannot wait here: {}", what,
                current_ == nullptr ? "this code is not in a coroutine of the service (move it into skynet.start, a "
                                      "handler or a fork)"
                                    : "it is inside a C function, such as table.sort, that cannot be suspended");
}

Task* Dispatcher::sleeper(lua_State* L, int index) {
    if (lua_State* thread = lua_tothread(L, index); thread != nullptr && task_of(thread)->is_own_token) {
        return task_of(thread);
    }
    lua_pushvalue(L, index);
    push_kept(L, kept_sleepers);
    lua_insert(L, -2);
    lua_rawget(L, -2);
    Task* const* entry = sessions_.find(static_cast<Session>(lua_tointeger(L, -1)));
    lua_pop(L, 2);
    Task* task = entry != nullptr ? *entry : nullptr;
    return task != nullptr && (task->state == State::sleeping || task->state == State::waiting) ? task : nullptr;
}

void Dispatcher::queue_wakeup(lua_State* L, int index) {
    push_kept(L, kept_wakeups);
    lua_pushvalue(L, index);
    lua_rawseti(L, -2, wakeups_queued_ + 1);
    ++wakeups_queued_;
    lua_pop(L, 1);
}

void Dispatcher::queue_errors(Address callee) {
    std::vector<Session> calls;
    sessions_.for_each([&](Session session, const Task* task) {
        if (task != nullptr && task->state == State::calling && task->callee == callee) calls.push_back(session);
    });
    std::sort(calls.begin(), calls.end(), std::greater());
    errors_.insert(errors_.begin(), calls.begin(), calls.end());
}

void Dispatcher::abandon_all(std::string_view reason, bool close_coroutines) {
    halt();
    std::vector<Session> waiting;
    sessions_.for_each([&](Session session, Task* task) {
        if (task == nullptr || task == &timer_task) return;
        drop_receipt(*task);
        if (std::exchange(task->request.owed, false)) service_.fail(task->request.caller, reason);
        if (close_coroutines) waiting.push_back(session);
    });
    // Closing one runs code that may kill another.
    for (const Session session : waiting) {
        if (Task* const* entry = sessions_.find(session); entry != nullptr && *entry != nullptr) close(**entry);
    }
}

bool Dispatcher::trim() {
    lua_State* L = vm_.main();
    const bool few_sessions_left =
        sessions_.capacity() > trimmed_sessions_ && sessions_.size() < sessions_.capacity() / 16;
    if (pool_.trim(L) < many && !few_sessions_left) return false;
    sessions_.shrink();
    trimmed_sessions_ = std::max(sessions_.capacity(), many);
    protect(L, [L] {
        for (const Kept table : {kept_coroutines, kept_sleepers, kept_wakeups, kept_timers}) compact_kept(L, table);
    });
    return true;
}

Stopwatches& Dispatcher::stopwatches() {
    if (!stopwatches_) stopwatches_ = std::make_unique<Stopwatches>();
    return *stopwatches_;
}

Tracer& Dispatcher::tracer() {
    if (!tracer_) tracer_ = std::make_unique<Tracer>(service_);
    return *tracer_;
}

}  // namespace skyloom::lua
