#include "services/db/db_thread.h"

#include "framework/core/actor/node.h"

namespace skyloom::db {

DbThread::DbThread(Service& service, Location location, Access access, Milliseconds timeout, std::function<void()> wake)
    : service_(service), location_(std::move(location)), access_(access), timeout_(timeout), wake_(std::move(wake)) {}

void DbThread::start(Job job) {
    if (!jobs_) jobs_ = service_.node().executor().make_job_queue("db", 1);
    is_busy_ = true;
    jobs_->post([this, job] {
        try {
            run(job);
        } catch (const InDoubt& error) {
            in_doubt_ = error.what();
            service_.node().log(service_.address(), fmt::format("a commit waits to be settled: {}", *in_doubt_),
                                LogLevel::warn);
        } catch (const std::exception& error) {
            if (engine_) {
                engine_->control(Control::roll_back);
                runner_.emplace(*engine_, timeout_);
            }
            for (Request& request : requests_) request.fail_transaction(error.what());
        }
        wake_();
    });
}

void DbThread::close() {
    jobs_.reset();
    is_busy_ = false;
    runner_.reset();
    engine_.reset();
}

void DbThread::run(Job job) {
    if (!engine_) engine_ = location_.open(access_, timeout_ / 2);
    if (!runner_) runner_.emplace(*engine_, timeout_);
    switch (job) {
        case Job::transaction: return runner_->run(requests_, timestamp());
        case Job::commit_early: return runner_->commit_early(requests_);
        case Job::abort: return runner_->abort(requests_);
        case Job::resolve_commit: return resolve_commit();
        case Job::batch: break;
    }
    std::vector<Task*> tasks;
    tasks.reserve(requests_.size());
    for (Request& request : requests_) tasks.push_back(&request);
    engine_->set_limit(timeout_ / 2);
    run_batch(*engine_, tasks, timestamp());
}

void DbThread::resolve_commit() {
    bool stored = false;
    try {
        engine_->set_limit(timeout_ / 2);
        stored = engine_->resolve_commit();
    } catch (const std::exception&) {
        return;
    }
    service_.node().log(service_.address(), stored ? "the commit had taken effect" : "the commit had not taken effect");
    for (Request& request : requests_) {
        if (!stored && request.awaits_commit) request.fail_transaction(*in_doubt_);
        if (!stored && request.transaction == 0) request.answer.clear();
        request.awaits_commit = false;
    }
    in_doubt_.reset();
}

Timestamp DbThread::timestamp() const {
    const auto in_ms = [](WallTime time) {
        return std::chrono::duration_cast<Milliseconds>(time.time_since_epoch()).count();
    };
    const Clock& clock = service_.node().clock();
    return {in_ms(clock.wall_time()), in_ms(clock.started_at() + clock.now())};
}

}  // namespace skyloom::db
