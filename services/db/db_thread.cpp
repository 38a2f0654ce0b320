#include "services/db/db_thread.h"

#include <algorithm>

#include "framework/core/actor/node.h"

namespace skyloom::db {

namespace {

using Kind = Request::Kind;

constexpr std::size_t max_batch_requests = 1024;
constexpr std::size_t enough_batch_bytes = std::size_t{16} << 20;
constexpr std::string_view transaction_is_over = "the transaction has been rolled back, by a failure or its deadline";

}  // namespace

DbThread::DbThread(Service& service, Location location, Access access, Milliseconds timeout, Hooks hooks)
    : service_(service),
      location_(std::move(location)),
      access_(access),
      timeout_(timeout),
      hooks_(std::move(hooks)),
      // A service that replaces this one issues different ids.
      last_transaction_(static_cast<std::int64_t>(service.address()) << 31),
      jobs_(service.node().executor().make_job_queue("db", 1)) {}

void DbThread::add(Request request) {
    if (request.transaction == 0) {
        if (request.kind != Kind::begin_migration) request.deadline = service_.node().clock().now() + timeout_;
        queues_.at(static_cast<std::size_t>(request.queue())).push_back(std::move(request));
    } else {
        transaction_requests_.push_back(std::move(request));
    }
    advance();
}

void DbThread::job_ended() {
    busy_ = false;
    if (std::exchange(is_opening_, false)) {
        const Nanoseconds deadline = service_.node().clock().now() + timeout_;
        for (std::deque<Request>& queue : queues_) {
            for (Request& request : queue) request.deadline = std::max(request.deadline, deadline);
        }
    }
    if (in_doubt_) return;
    if (transaction_ && !running_.empty()) {
        Request& request = running_.front();
        std::vector<std::int64_t>& held = transaction_->recipients;
        held.insert(held.end(), request.recipients.begin(), request.recipients.end());
        request.recipients.clear();
        if (request.kind == Kind::commit && !request.has_failed()) request.recipients = std::move(held);
    }
    if (!engine_ || !engine_->in_transaction()) transaction_.reset();
    answer_running();
    advance();
}

void DbThread::tick() {
    if (is_opening_) return;
    const Nanoseconds now = service_.node().clock().now();
    for (std::deque<Request>& queue : queues_) {
        const auto is_late = [&](const Request& request) { return request.deadline <= now; };
        for (Request& request : queue) {
            if (is_late(request)) refuse(request, fmt::format("the database was busy for {} ms", timeout_.count()));
        }
        std::erase_if(queue, is_late);
    }
    // A game's running call always gets its real outcome. Our own operations can be abandoned: all are safe to retry.
    for (Request& request : running_) {
        if (request.deadline <= now && request.queue() != Queue::game) abandon(request);
    }
    if (!busy_ && in_doubt_) start_job(&DbThread::resolve_commit);
    advance();
}

bool DbThread::is_idle() const { return !busy_ && !in_doubt_ && !transaction_; }

void DbThread::close() {
    jobs_.reset();
    if (in_doubt_) {
        for (Request& request : running_) abandon(request);
        running_.clear();
    }
    answer_running();
    for (std::deque<Request>* queue : {&queues_[0], &queues_[1], &queues_[2], &transaction_requests_}) {
        for (Request& request : *queue) refuse(request, "the db service has ended");
    }
    engine_.reset();
}

void DbThread::advance() {
    if (busy_ || in_doubt_) return;
    advance_transaction();
    if (transaction_) return;
    for (std::size_t tried = 0; tried < queues_.size(); ++tried) {
        last_queue_ = (last_queue_ + 1) % queues_.size();
        if (!queues_.at(last_queue_).empty()) return take_batch(queues_.at(last_queue_));
    }
}

void DbThread::advance_transaction() {
    if (transaction_) {
        const bool late = transaction_->deadline <= service_.node().clock().now();
        if (late) {
            service_.log(fmt::format("rolling back a transaction of {}: it took over {} ms "
                                     R"((half of the config key "database_timeout"))",
                                     to_text(transaction_->owner), (timeout_ / 2).count()),
                         LogLevel::warn);
        }
        if (late || !service_.node().is_alive(transaction_->owner)) return start_job(&DbThread::roll_back);
    }
    while (!transaction_requests_.empty()) {
        Request request = std::move(transaction_requests_.front());
        transaction_requests_.pop_front();
        if (transaction_ && request.transaction == transaction_->id) {
            running_.push_back(std::move(request));
            return start_job(&DbThread::run_transaction_request);
        }
        refuse(request, transaction_is_over);
    }
}

void DbThread::take_batch(std::deque<Request>& queue) {
    const bool opens = queue.front().opens_transaction();
    std::size_t bytes = 0;
    do {
        bytes += queue.front().arguments.size();
        running_.push_back(std::move(queue.front()));
        queue.pop_front();
    } while (!opens && !queue.empty() && !queue.front().opens_transaction() && running_.size() < max_batch_requests &&
             bytes < enough_batch_bytes);
    if (opens) running_.front().transaction = ++last_transaction_;
    start_job(opens ? &DbThread::run_transaction_request : &DbThread::run_operations);
}

void DbThread::refuse(Request& request, std::string_view reason) const {
    request.fail(reason);
    hooks_.deliver(request);
}

void DbThread::abandon(Request& request) const {
    if (std::exchange(request.abandoned, true)) return;
    PackWriter answer;
    answer.boolean(false).string(fmt::format("the database gave no answer in {} ms", timeout_.count())).boolean(true);
    service_.reply(request.message->caller(), answer.bytes());
}

void DbThread::start_job(void (DbThread::*job)()) {
    busy_ = true;
    jobs_->post([this, job] {
        try {
            (this->*job)();
        } catch (const InDoubt& error) {
            in_doubt_ = error.what();
            service_.node().log(service_.address(), fmt::format("a commit waits to be settled: {}", *in_doubt_),
                                LogLevel::warn);
        } catch (const std::exception& error) {
            if (engine_) engine_->control(Control::roll_back);
            for (Request& request : running_) request.fail(error.what());
        }
        hooks_.wake();
    });
}

void DbThread::answer_running() {
    for (const Request& request : running_) {
        if (request.answer.empty()) continue;
        if (request.opens_transaction() && !request.has_failed()) {
            const Nanoseconds deadline = service_.node().clock().now() + timeout_ / 2;
            transaction_ = {request.transaction, request.message->source,
                            request.kind == Kind::begin ? deadline : Nanoseconds::max()};
        }
        hooks_.deliver(request);
    }
    for (auto request = running_.rbegin(); request != running_.rend(); ++request) {
        if (!request->answer.empty() || request->abandoned) continue;
        queues_.at(static_cast<std::size_t>(request->queue())).push_front(std::move(*request));
    }
    running_.clear();
}

void DbThread::run_operations() {
    std::vector<Task*> tasks;
    tasks.reserve(running_.size());
    for (Request& request : running_) tasks.push_back(&request);
    engine().set_limit(timeout_ / 2);
    run_batch(engine(), tasks, timestamp());
}

void DbThread::run_transaction_request() {
    Request& request = running_.front();
    if (request.kind == Kind::operation) return static_cast<void>(run_in_savepoint(engine(), request, timestamp()));
    request.answer = PackWriter().boolean(true).integer(request.transaction).bytes();
    if (request.opens_transaction()) {
        // A migration that waits for another node's must see what that one did, so it reads no snapshot.
        const bool migrates = request.kind == Kind::begin_migration;
        engine().set_limit(migrates ? unlimited : timeout_ / 2);
        engine().control(migrates ? Control::begin_writing : Control::begin_isolated);
    } else {
        engine().control(request.kind == Kind::commit ? Control::commit : Control::roll_back);
    }
}

void DbThread::roll_back() { engine().control(Control::roll_back); }

void DbThread::resolve_commit() {
    bool stored = false;
    try {
        engine().set_limit(timeout_ / 2);
        stored = engine().resolve_commit();
    } catch (const std::exception&) {
        return;
    }
    service_.node().log(service_.address(), stored ? "the commit had taken effect" : "the commit had not taken effect");
    for (Request& request : running_) {
        if (stored) continue;
        request.kind == Kind::commit ? request.fail(*in_doubt_) : request.answer.clear();
    }
    in_doubt_.reset();
}

Engine& DbThread::engine() {
    if (!engine_) engine_ = location_.open(access_, timeout_ / 2);
    return *engine_;
}

Timestamp DbThread::timestamp() const {
    const auto in_ms = [](WallTime time) {
        return std::chrono::duration_cast<Milliseconds>(time.time_since_epoch()).count();
    };
    const Clock& clock = service_.node().clock();
    return {in_ms(clock.wall_time()), in_ms(clock.started_at() + clock.now())};
}

}  // namespace skyloom::db
