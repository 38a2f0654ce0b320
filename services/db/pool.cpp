#include "services/db/pool.h"

#include <algorithm>

#include "framework/core/actor/node.h"

namespace skyloom::db {

namespace {

constexpr std::string_view transaction_is_over = "the transaction has been rolled back, by a failure or its deadline";
constexpr std::string_view service_has_ended = "the db service has ended";

}  // namespace

Pool::Pool(Service& service, const Location& location, Access access, Milliseconds timeout, std::size_t connections,
           Hooks hooks)
    : service_(service),
      timeout_(timeout),
      hooks_(std::move(hooks)),
      shares_commits_(location.dialect() == Dialect::sqlite),
      connections_(connections),
      // A service that replaces this one issues different ids.
      last_transaction_(-(static_cast<std::int64_t>(service.address()) << 31)),
      is_opening_(access.writes && location.dialect() == Dialect::sqlite) {
    for (std::size_t number = 0; number < connections; ++number) {
        connections_[number].thread =
            std::make_unique<DbThread>(service, location, access, timeout, [this, number] { hooks_.wake(number); });
    }
}

void Pool::add(Request request) {
    if (request.kind == Request::Kind::begin) request.transaction = --last_transaction_;
    if (request.transaction != 0 && !request.opens) return add_to_transaction(std::move(request));
    request.arrived = now();
    if (request.queue() == Queue::background) {
        if (!takes_background_work_) return refuse(request, "the node is shutting down");
        if (!background_.emplace(request.arguments).second) {
            request.succeed();
            return hooks_.deliver(request);
        }
    } else if (request.opens != Mode::migration) {
        request.deadline = request.arrived + timeout_;
    }
    if (request.opens) {
        const TransactionKey key = key_of(request);
        if (!transactions_.emplace(key, Transaction{key, *request.opens}).second) {
            return refuse(request, fmt::format("the transaction {} is open already", request.transaction));
        }
    }
    queue(request.queue()).push_back(std::move(request));
    advance();
}

void Pool::add_to_transaction(Request request) {
    const TransactionKey key = key_of(request);
    const auto found = transactions_.find(key);
    if (found == transactions_.end()) return refuse(request, transaction_is_over);
    const bool rolls_back = request.kind == Request::Kind::roll_back;
    Transaction& transaction = found->second;
    transaction.requests.push_back(std::move(request));
    if (rolls_back && std::ranges::count(connections_, &transaction, &Connection::transaction) == 0) {
        Requests& waiting = queue(Queue::game);
        const auto first = std::ranges::find(waiting, key, key_of);
        refuse(*first, transaction_is_over);
        waiting.erase(first);
        end_transaction(key);
    }
    advance();
}

void Pool::end_transaction(TransactionKey key) {
    const auto ended = transactions_.extract(key);
    for (Request& request : ended.mapped().requests) refuse(request, transaction_is_over);
}

void Pool::job_ended(std::size_t number) {
    Connection& connection = connections_.at(number);
    connection.thread->job_ended();
    connection.active_at = now();
    if (std::exchange(is_opening_, false)) {
        for (Requests& waiting : queues_) {
            for (Request& request : waiting) request.deadline = std::max(request.deadline, now() + timeout_);
        }
    }
    if (connection.thread->is_in_doubt()) return;
    answer(connection);
    connection.batch.reset();
    if (connection.transaction != nullptr && !connection.thread->has_transaction()) {
        end_transaction(std::exchange(connection.transaction, nullptr)->key);
    }
    advance();
}

/// The requests that the job has put off go back to wait, and those that await a commit stay.
void Pool::answer(Connection& connection) {
    std::vector<Request>& requests = connection.thread->requests();
    for (const Request& request : requests) {
        if (request.answer.empty() || request.awaits_commit) continue;
        if (request.queue() == Queue::players && !request.has_failed()) progressed_at_ = connection.active_at;
        if (request.is_of_unit() && request.kind == Request::Kind::commit && !request.has_failed()) {
            unit_committed_at_ = connection.active_at;
        }
        hooks_.deliver(request);
    }
    for (auto request = requests.rbegin(); request != requests.rend(); ++request) {
        if (!request->answer.empty() || request->abandoned) continue;
        if (Transaction* transaction = connection.transaction) {
            transaction->requests.insert(transaction->requests.begin(), std::move(*request));
        } else {
            queue(request->queue()).push_front(std::move(*request));
        }
    }
    std::erase_if(requests, [](const Request& request) { return !request.awaits_commit; });
}

void Pool::tick() {
    has_reminder_ = false;
    if (is_opening_) return;
    const Nanoseconds time = now();
    const auto is_late = [&](const Request& request) { return deadline_of(request) <= time; };
    for (Requests& waiting : queues_) {
        for (Request& request : waiting) {
            if (!is_late(request)) continue;
            refuse(request, fmt::format("the database was busy for {} ms", timeout_.count()));
            if (request.opens) end_transaction(key_of(request));
        }
        std::erase_if(waiting, is_late);
    }
    for (Connection& connection : connections_) {
        // A game's running call always gets its real outcome. Our own can be abandoned: all are safe to retry.
        for (Request& request : connection.thread->requests()) {
            if (request.queue() != Queue::game && is_late(request)) abandon(request);
        }
        if (connection.thread->is_in_doubt()) start_job(connection, DbThread::Job::resolve_commit);
    }
    advance();
}

/// Logins, saves and units wait for as long as the database is working through them. A player has one of each at most.
Nanoseconds Pool::deadline_of(const Request& request) const {
    if (request.is_of_unit()) return std::max(request.deadline, unit_committed_at_ + timeout_);
    return request.queue() == Queue::players ? std::max(request.deadline, progressed_at_ + timeout_) : request.deadline;
}

bool Pool::is_idle() const { return is_all_free() && std::ranges::all_of(queues_, &Requests::empty); }

void Pool::stop_background_work() {
    takes_background_work_ = false;
    for (Request& request : std::exchange(queue(Queue::background), {})) refuse(request, "the node is shutting down");
    background_.clear();
}

void Pool::close() {
    for (Connection& connection : connections_) {
        DbThread& thread = *connection.thread;
        thread.close();
        for (Request& request : thread.requests()) {
            if (thread.is_in_doubt()) {
                abandon(request);
            } else if (request.awaits_commit) {
                request.fail_transaction(service_has_ended);
            }
        }
        if (!thread.is_in_doubt()) answer(connection);
    }
    for (Requests& waiting : queues_) {
        for (Request& request : waiting) refuse(request, service_has_ended);
    }
    for (auto& [key, transaction] : transactions_) {
        for (Request& request : transaction.requests) refuse(request, service_has_ended);
    }
}

Nanoseconds Pool::now() const { return service_.node().clock().now(); }

void Pool::refuse(Request& request, std::string_view reason) const {
    request.kind == Request::Kind::roll_back ? request.succeed() : request.fail_transaction(reason);
    hooks_.deliver(request);
}

void Pool::abandon(Request& request) const {
    if (std::exchange(request.abandoned, true)) return;
    PackWriter answer;
    answer.boolean(false).string(fmt::format("the database gave no answer in {} ms", timeout_.count())).boolean(true);
    service_.reply(request.message->caller(), answer.bytes());
}

}  // namespace skyloom::db
