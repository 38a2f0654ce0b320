#include "services/db/lane.h"

#include <algorithm>

#include "framework/core/actor/node.h"

namespace skyloom::db {

namespace {

using Control = Engine::Control;
using Kind = Request::Kind;

constexpr std::size_t most_batch_requests = 1024;
constexpr std::size_t enough_batch_bytes = std::size_t{16} << 20;
constexpr std::string_view transaction_is_over = "the transaction has been rolled back, by a failure or its deadline";

}  // namespace

Lane::Lane(Service& service, Location location, Access access, Milliseconds timeout, Hooks hooks)
    : service_(service),
      location_(std::move(location)),
      access_(access),
      timeout_(timeout),
      hooks_(std::move(hooks)),
      // A service that replaces this one gives out other ids.
      last_transaction_(static_cast<std::int64_t>(service.address()) << 31),
      thread_(service.node().executor().make_job_queue("db", 1)) {}

void Lane::add(Request request) {
    if (request.transaction == 0) {
        if (request.kind != Kind::begin_migration) request.deadline = service_.node().clock().now() + timeout_;
        queues_.at(static_cast<std::size_t>(request.queue())).push_back(std::move(request));
    } else {
        transaction_parts_.push_back(std::move(request));
    }
    advance();
}

void Lane::job_ended() {
    busy_ = false;
    if (std::exchange(is_opening_, false)) {
        const Nanoseconds deadline = service_.node().clock().now() + timeout_;
        for (std::deque<Request>& queue : queues_) {
            for (Request& request : queue) request.deadline = std::max(request.deadline, deadline);
        }
    }
    if (doubt_) return;
    if (transaction_ && !running_.empty()) {
        Request& part = running_.front();
        std::vector<std::int64_t>& held = transaction_->recipients;
        held.insert(held.end(), part.recipients.begin(), part.recipients.end());
        part.recipients.clear();
        if (part.kind == Kind::commit && !part.has_failed()) part.recipients = std::move(held);
    }
    if (!engine_ || !engine_->in_transaction()) transaction_.reset();
    answer_running();
    advance();
}

void Lane::tick() {
    if (is_opening_) return;
    const Nanoseconds now = service_.node().clock().now();
    for (std::deque<Request>& queue : queues_) {
        const auto is_late = [&](const Request& request) { return request.deadline <= now; };
        for (Request& request : queue) {
            if (is_late(request)) refuse(request, fmt::format("the database was busy for {} ms", timeout_.count()));
        }
        std::erase_if(queue, is_late);
    }
    // A game's call that has begun is never answered with a guess. Ours can all be sent again.
    for (Request& request : running_) {
        if (request.deadline <= now && request.queue() != Queue::game) abandon(request);
    }
    if (!busy_ && doubt_) start_job(&Lane::settle);
    advance();
}

bool Lane::is_idle() const { return !busy_ && !doubt_ && !transaction_; }

void Lane::close() {
    thread_.reset();
    if (doubt_) {
        for (Request& request : running_) abandon(request);
        running_.clear();
    }
    answer_running();
    for (std::deque<Request>* queue : {&queues_[0], &queues_[1], &queues_[2], &transaction_parts_}) {
        for (Request& request : *queue) refuse(request, "the db service has ended");
    }
    engine_.reset();
}

void Lane::advance() {
    if (busy_ || doubt_) return;
    advance_transaction();
    if (transaction_) return;
    for (std::size_t tried = 0; tried < queues_.size(); ++tried) {
        turn_ = (turn_ + 1) % queues_.size();
        if (!queues_.at(turn_).empty()) return take_batch(queues_.at(turn_));
    }
}

void Lane::advance_transaction() {
    if (transaction_) {
        const bool late = transaction_->deadline <= service_.node().clock().now();
        if (late) {
            service_.log(
                fmt::format(
                    R"(rolling back a transaction of {}: it took over {} ms (half of the config key "database_timeout"))",
                    to_text(transaction_->owner), (timeout_ / 2).count()),
                LogLevel::warn);
        }
        if (late || !service_.node().is_alive(transaction_->owner)) return start_job(&Lane::roll_back);
    }
    while (!transaction_parts_.empty()) {
        Request part = std::move(transaction_parts_.front());
        transaction_parts_.pop_front();
        if (transaction_ && part.transaction == transaction_->id) {
            running_.push_back(std::move(part));
            return start_job(&Lane::run_transaction_part);
        }
        refuse(part, transaction_is_over);
    }
}

void Lane::take_batch(std::deque<Request>& queue) {
    const bool opens = queue.front().opens_transaction();
    std::size_t bytes = 0;
    do {
        bytes += queue.front().arguments.size();
        running_.push_back(std::move(queue.front()));
        queue.pop_front();
    } while (!opens && !queue.empty() && !queue.front().opens_transaction() && running_.size() < most_batch_requests &&
             bytes < enough_batch_bytes);
    if (opens) running_.front().transaction = ++last_transaction_;
    start_job(opens ? &Lane::run_transaction_part : &Lane::run_operations);
}

void Lane::refuse(Request& request, std::string_view reason) const {
    request.fail(reason);
    hooks_.deliver(request);
}

void Lane::abandon(Request& request) const {
    if (std::exchange(request.abandoned, true)) return;
    PackWriter answer;
    answer.boolean(false).string(fmt::format("the database gave no answer in {} ms", timeout_.count())).boolean(true);
    service_.reply(request.message->caller(), answer.bytes());
}

void Lane::start_job(void (Lane::*job)()) {
    busy_ = true;
    thread_->post([this, job] {
        try {
            (this->*job)();
        } catch (const InDoubt& error) {
            doubt_ = error.what();
            service_.node().log(service_.address(), fmt::format("a commit waits to be settled: {}", *doubt_),
                                LogLevel::warn);
        } catch (const std::exception& error) {
            if (engine_) engine_->control(Control::roll_back);
            for (Request& request : running_) request.fail(error.what());
        }
        hooks_.wake();
    });
}

void Lane::answer_running() {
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

void Lane::run_operations() {
    std::vector<Task*> tasks;
    tasks.reserve(running_.size());
    for (Request& request : running_) tasks.push_back(&request);
    engine().set_limit(timeout_ / 2);
    run_batch(engine(), tasks, moment());
}

void Lane::run_transaction_part() {
    Request& request = running_.front();
    if (request.kind == Kind::operation) return static_cast<void>(run_step(engine(), request, moment()));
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

void Lane::roll_back() { engine().control(Control::roll_back); }

void Lane::settle() {
    bool stored = false;
    try {
        engine().set_limit(timeout_ / 2);
        stored = engine().settle();
    } catch (const std::exception&) {
        return;
    }
    service_.node().log(service_.address(), stored ? "the commit had taken effect" : "the commit had not taken effect");
    for (Request& request : running_) {
        if (stored) continue;
        request.kind == Kind::commit ? request.fail(*doubt_) : request.answer.clear();
    }
    doubt_.reset();
}

Engine& Lane::engine() {
    if (!engine_) engine_ = location_.open(access_, timeout_ / 2);
    return *engine_;
}

Moment Lane::moment() const {
    const auto in_ms = [](WallTime time) {
        return std::chrono::duration_cast<Milliseconds>(time.time_since_epoch()).count();
    };
    const Clock& clock = service_.node().clock();
    return {in_ms(clock.wall_time()), in_ms(clock.started_at() + clock.now())};
}

}  // namespace skyloom::db
