#pragma once

#include <array>
#include <deque>
#include <map>
#include <set>

#include "services/db/db_thread.h"

namespace skyloom::db {

/// Some connections to the database, and the requests that wait for one. The queues take turns. A turn is a
/// transaction, or a batch of what has arrived in the meantime. Only the db service calls it. pool.cpp takes requests
/// in and answers them, and pool_turns.cpp decides what runs next.
class Pool {
public:
    struct Hooks {
        /// Runs on a database thread. It must make the service call `job_ended` with that number.
        std::function<void(std::size_t connection)> wake;
        /// Must make the service call `tick` after that time.
        std::function<void(Milliseconds)> remind;
        /// Gets each request once, with its final answer.
        std::function<void(const Request&)> deliver;
    };

    /// A request may wait for `timeout`; a statement or a transaction may take half of that.
    Pool(Service& service, const Location& location, Access access, Milliseconds timeout, std::size_t connections,
         Hooks hooks);

    void add(Request request);
    void job_ended(std::size_t number);
    /// Enforces the deadlines. Call it several times a second unless `is_idle`.
    void tick();
    bool is_idle() const;
    /// Fails the requests of `Queue::background`, also those that are still to come.
    void stop_background_work();
    /// Waits for the jobs that are running, and answers every request.
    void close();

private:
    using Requests = std::deque<Request>;
    using TransactionKey = std::pair<Address, std::int64_t>;

    /// It exists from the arrival of its first request, which waits in `Queue::game`.
    struct Transaction {
        TransactionKey key;
        Mode mode;
        /// Those after the first that have not run yet.
        std::vector<Request> requests;
        /// The keys that it has locked, if the pool has other connections.
        std::set<std::string, std::less<>> locks;
        Nanoseconds began{};
    };

    struct Connection {
        std::unique_ptr<DbThread> thread;
        Transaction* transaction = nullptr;
        /// The queue whose batch it is running.
        std::optional<Queue> batch;
        Nanoseconds turn_began{};
        /// When its last job began or ended.
        Nanoseconds active_at{};

        bool is_free() const { return thread->is_ready() && transaction == nullptr; }
    };

    static TransactionKey key_of(const Request& request) { return {request.message->source, request.transaction}; }
    Requests& queue(Queue which) { return queues_.at(static_cast<std::size_t>(which)); }
    Nanoseconds now() const;

    void add_to_transaction(Request request);
    void end_transaction(TransactionKey key);
    void answer(Connection& connection);
    Nanoseconds deadline_of(const Request& request) const;
    void refuse(Request& request, std::string_view reason) const;
    void abandon(Request& request) const;

    void advance();
    void advance_transaction(Connection& connection);
    bool must_abort(const Connection& connection) const;
    bool is_awaited(const Connection& connection) const;
    bool start_turn(Connection& connection, Queue which);
    bool start_game_turn(Connection& connection);
    bool is_time_for_players();
    bool is_time_for_background();
    bool is_all_free() const;
    bool is_running(Queue which) const;
    bool is_locked(const Request& request) const;
    void start_batch(Connection& connection, Queue which);
    void open_transaction(Connection& connection, const Requests::iterator& first);
    void take(Connection& connection, Request request);
    void start_transaction_job(Connection& connection);
    void start_job(Connection& connection, DbThread::Job job);

    Service& service_;
    const Milliseconds timeout_;
    const Hooks hooks_;
    const bool shares_commits_;
    std::vector<Connection> connections_;
    std::array<Requests, queue_count> queues_;
    std::size_t last_queue_ = 0;
    std::map<TransactionKey, Transaction> transactions_;
    std::int64_t last_transaction_;
    /// The arguments of the requests in `Queue::background`.
    std::set<std::string, std::less<>> background_;
    bool takes_background_work_ = true;
    /// Until then, `Queue::players` gathers its next batch.
    Nanoseconds gathers_until_{};
    bool has_reminder_ = false;
    /// When a request of `Queue::players` last succeeded.
    Nanoseconds progressed_at_{};
    /// When a unit last committed.
    Nanoseconds unit_committed_at_{};
    /// SQLite's first job migrates the file, which takes time in proportion to its size. Deadlines pause meanwhile.
    bool is_opening_;
};

}  // namespace skyloom::db
