#pragma once

#include <array>
#include <deque>
#include <optional>

#include "framework/core/actor/service.h"
#include "framework/core/scheduler/executor.h"
#include "services/db/batch.h"
#include "services/db/location.h"

namespace skyloom::db {

/// A message to the db service, from its arrival until it is answered.
struct Request : Task {
    enum class Kind { operation, begin, begin_migration, commit, roll_back };

    Kind kind = Kind::operation;
    /// The transaction that it belongs to, or 0.
    std::int64_t transaction = 0;
    /// Holds the arguments.
    MessagePtr message;
    Nanoseconds deadline = Nanoseconds::max();
    /// The caller has been told that time ran out.
    bool abandoned = false;

    Queue queue() const { return operation != nullptr && transaction == 0 ? operation->queue : Queue::game; }
    bool opens_transaction() const { return kind == Kind::begin || kind == Kind::begin_migration; }
};

/// One database connection, the thread that runs it, and the requests that wait for it. Requests that arrive while the
/// thread is busy become its next batch, and the queues take turns. Only the db service calls it.
class DbThread {
public:
    struct Hooks {
        /// Runs on the database thread. It must make the service call `job_ended`.
        std::function<void()> wake;
        /// Gets each request once, with its final answer.
        std::function<void(const Request&)> deliver;
    };

    /// A request may wait for `timeout`; a statement or a transaction may take half of that.
    DbThread(Service& service, Location location, Access access, Milliseconds timeout, Hooks hooks);

    void add(Request request);
    void job_ended();
    /// Enforces the deadlines. Call it several times a second unless `is_idle`.
    void tick();
    bool is_idle() const;
    /// Waits for the job that is running, and answers every request.
    void close();

private:
    struct Transaction {
        std::int64_t id;
        Address owner;
        Nanoseconds deadline;
        /// The players who have mail if it commits.
        std::vector<std::int64_t> recipients;
    };

    void advance();
    void advance_transaction();
    void take_batch(std::deque<Request>& queue);
    void refuse(Request& request, std::string_view reason) const;
    void abandon(Request& request) const;
    void start_job(void (DbThread::*job)());
    void answer_running();

    // These run on the database thread.
    void run_operations();
    void run_transaction_request();
    void roll_back();
    void resolve_commit();
    Engine& engine();
    Timestamp timestamp() const;

    Service& service_;
    const Location location_;
    const Access access_;
    const Milliseconds timeout_;
    const Hooks hooks_;
    std::array<std::deque<Request>, 3> queues_;
    std::size_t last_queue_ = 0;
    std::optional<Transaction> transaction_;
    std::deque<Request> transaction_requests_;
    std::int64_t last_transaction_;
    bool busy_ = false;
    /// SQLite's first job migrates the file, which takes time in proportion to its size. Deadlines pause meanwhile.
    bool is_opening_ = access_.writes && location_.dialect() == Dialect::sqlite;

    // While `busy_`, the job owns these, except for each request's `deadline` and `abandoned`.
    std::vector<Request> running_;
    std::unique_ptr<Engine> engine_;
    /// Why the outcome of the last commit is not known yet.
    std::optional<std::string> in_doubt_;

    std::unique_ptr<JobQueue> jobs_;
};

}  // namespace skyloom::db
