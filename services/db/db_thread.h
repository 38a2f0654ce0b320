#pragma once

#include "framework/core/actor/service.h"
#include "framework/core/scheduler/executor.h"
#include "services/db/location.h"
#include "services/db/transaction_runner.h"

namespace skyloom::db {

/// One database connection, and the thread that runs its jobs. Both are made on first use. Only the db service calls
/// it.
class DbThread {
public:
    enum class Job {
        /// Runs the requests under one commit.
        batch,
        // These call the `TransactionRunner`.
        transaction,
        commit_early,
        abort,
        /// Tries to learn the outcome of the commit in doubt.
        resolve_commit,
    };

    /// `wake` runs on the database thread, and must make the service call `job_ended`.
    DbThread(Service& service, Location location, Access access, Milliseconds timeout, std::function<void()> wake);

    void start(Job job);
    void job_ended() { is_busy_ = false; }
    /// Waits for the job that is running, and disconnects.
    void close();

    bool is_busy() const { return is_busy_; }
    bool is_in_doubt() const { return !is_busy_ && in_doubt_; }
    /// Whether it can take another job, and the answers of the last one are valid.
    bool is_ready() const { return !is_busy_ && !in_doubt_; }
    /// Only while it is ready.
    bool has_transaction() const { return runner_ && runner_->is_open(); }

    /// What the next job runs. While it is busy the job owns them, except for each one's `deadline` and `abandoned`.
    std::vector<Request>& requests() { return requests_; }

private:
    // These run on the database thread.
    void run(Job job);
    void resolve_commit();
    Timestamp timestamp() const;

    Service& service_;
    const Location location_;
    const Access access_;
    const Milliseconds timeout_;
    const std::function<void()> wake_;
    bool is_busy_ = false;

    // While it is busy, the job owns these.
    std::vector<Request> requests_;
    std::unique_ptr<Engine> engine_;
    std::optional<TransactionRunner> runner_;
    /// Why the outcome of the last commit is not known yet.
    std::optional<std::string> in_doubt_;

    std::unique_ptr<JobQueue> jobs_;
};

}  // namespace skyloom::db
