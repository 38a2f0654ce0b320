// The part of `Pool` that decides what runs next.
#include <algorithm>

#include "framework/core/actor/node.h"
#include "services/db/pool.h"

namespace skyloom::db {

namespace {

constexpr std::size_t max_batch_requests = 1024;
constexpr std::size_t max_background_batch_requests = 16;
constexpr std::size_t enough_batch_bytes = std::size_t{16} << 20;
/// A commit costs as much as dozens of saves. So after a busy batch of `Queue::players`, the next one gathers requests
/// for a time in proportion, or until it is ample.
constexpr std::size_t busy_batch_requests = 8, ample_batch_requests = 128;
constexpr std::chrono::microseconds gather_time_per_request{125};
constexpr Milliseconds max_gather_time{4};
/// On SQLite, units that follow each other for this long share a commit.
constexpr Milliseconds shared_commit_time{2};
/// After this long, that commit no longer waits for the last of them to end.
constexpr Milliseconds shared_commit_limit{20};
/// Background work that has waited for this long takes turns with the other queues.
constexpr Milliseconds background_delay{1000};
/// A request that has got no answer in this time is taken to be waiting for an old transaction.
constexpr Milliseconds noticeable_wait{100};

bool runs_alone(const Request& request) { return request.opens && request.opens != Mode::shared; }

}  // namespace

void Pool::advance() {
    for (Connection& connection : connections_) {
        if (connection.transaction == nullptr) continue;
        if (connection.thread->is_ready()) advance_transaction(connection);
        if (connection.transaction->mode != Mode::shared) return;
    }
    for (Connection& connection : connections_) {
        if (!connection.is_free()) continue;
        std::size_t tried = 1;
        while (!start_turn(connection, static_cast<Queue>((last_queue_ + tried) % queue_count))) {
            if (++tried > queue_count) return;
        }
        last_queue_ = (last_queue_ + tried) % queue_count;
        if (connection.transaction != nullptr && connection.transaction->mode != Mode::shared) return;
    }
}

void Pool::advance_transaction(Connection& connection) {
    if (must_abort(connection)) return start_job(connection, DbThread::Job::abort);
    std::vector<Request>& waiting = connection.transaction->requests;
    const bool ends = !waiting.empty() && waiting.front().ends_transaction();
    if (!ends && !connection.thread->requests().empty() && now() - connection.turn_began > shared_commit_limit) {
        return start_job(connection, DbThread::Job::commit_early);
    }
    if (waiting.empty()) return;
    take(connection, std::move(waiting.front()));
    waiting.erase(waiting.begin());
    start_transaction_job(connection);
}

bool Pool::must_abort(const Connection& connection) const {
    const Transaction& transaction = *connection.transaction;
    const auto [owner, id] = transaction.key;
    if (!service_.node().is_alive(owner)) return true;
    const Nanoseconds long_ago = now() - timeout_ / 2;
    if (transaction.mode == Mode::migration || transaction.began > long_ago) return false;
    if (const bool is_of_unit = id > 0; is_of_unit) {
        const bool goes_on = !transaction.requests.empty() || connection.active_at > long_ago;
        const bool ends = !transaction.requests.empty() && transaction.requests.front().ends_transaction();
        if (ends || (goes_on && !is_awaited(connection))) return false;
    }
    service_.log(fmt::format(R"(rolling back a transaction of {}: it took over {} ms )"
                             R"((half of the config key "database_timeout"))",
                             to_text(owner), (timeout_ / 2).count()),
                 LogLevel::warn);
    return true;
}

bool Pool::is_awaited(const Connection& connection) const {
    const Nanoseconds a_while_ago = now() - noticeable_wait;
    const auto is_held_up = [&](const Requests& waiting) {
        return !waiting.empty() && waiting.front().queue() != Queue::background &&
               waiting.front().arrived < a_while_ago;
    };
    const auto may_wait_for_lock = [&](const Connection& other) {
        return &other != &connection && other.thread->is_busy() && other.active_at < a_while_ago;
    };
    return std::ranges::any_of(queues_, is_held_up) || std::ranges::any_of(connections_, may_wait_for_lock);
}

bool Pool::start_turn(Connection& connection, Queue which) {
    if (queue(which).empty()) return false;
    if (which == Queue::game) return start_game_turn(connection);
    if (is_running(which) || (which == Queue::background && !is_time_for_background())) return false;
    if (which == Queue::players && !is_time_for_players()) return false;
    start_batch(connection, which);
    return true;
}

/// Nothing overtakes a transaction that runs alone.
bool Pool::start_game_turn(Connection& connection) {
    Requests& waiting = queue(Queue::game);
    const bool has_batch = is_running(Queue::game);
    const auto next = std::ranges::find_if(waiting, [&](const Request& request) {
        return request.opens ? runs_alone(request) || !is_locked(request) : !has_batch;
    });
    if (next == waiting.end() || (runs_alone(*next) && !is_all_free())) return false;
    if (next->opens) {
        connection.turn_began = now();
        open_transaction(connection, next);
        start_transaction_job(connection);
    } else {
        start_batch(connection, Queue::game);
    }
    return true;
}

bool Pool::is_time_for_players() {
    const Nanoseconds left = gathers_until_ - now();
    if (left <= Nanoseconds::zero() || queue(Queue::players).size() >= ample_batch_requests) return true;
    if (!std::exchange(has_reminder_, true)) hooks_.remind(std::chrono::ceil<Milliseconds>(left));
    return false;
}

bool Pool::is_time_for_background() {
    const Requests& game = queue(Queue::game);
    if (!is_all_free() && std::ranges::any_of(game, runs_alone)) return false;
    return (game.empty() && queue(Queue::players).empty()) ||
           now() - queue(Queue::background).front().arrived > background_delay;
}

bool Pool::is_all_free() const { return std::ranges::all_of(connections_, &Connection::is_free); }

/// A queue has one batch at a time, which keeps its order.
bool Pool::is_running(Queue which) const { return std::ranges::count(connections_, which, &Connection::batch) > 0; }

/// A unit that would only wait for a key's lock is not given a connection.
bool Pool::is_locked(const Request& request) const {
    const std::optional<std::string_view> key = request.key_to_lock();
    return key && std::ranges::any_of(connections_, [&](const Connection& connection) {
               return connection.transaction != nullptr && connection.transaction->locks.contains(*key);
           });
}

void Pool::start_batch(Connection& connection, Queue which) {
    Requests& waiting = queue(which);
    std::vector<Request>& batch = connection.thread->requests();
    const std::size_t most = which == Queue::background ? max_background_batch_requests : max_batch_requests;
    auto next = waiting.begin();
    for (std::size_t bytes = 0;
         next != waiting.end() && !runs_alone(*next) && batch.size() < most && bytes < enough_batch_bytes; ++next) {
        if (next->opens) continue;
        if (which == Queue::background) background_.erase(std::string(next->arguments));
        bytes += next->arguments.size();
        batch.push_back(std::move(*next));
    }
    waiting.erase(std::remove_if(waiting.begin(), next, [](const Request& left) { return !left.opens; }), next);
    if (which == Queue::players && batch.size() >= busy_batch_requests) {
        gathers_until_ = now() + std::min<Nanoseconds>(gather_time_per_request * std::ssize(batch), max_gather_time);
    }
    connection.batch = which;
    start_job(connection, DbThread::Job::batch);
}

void Pool::open_transaction(Connection& connection, const Requests::iterator& first) {
    connection.transaction = &transactions_.at(key_of(*first));
    connection.transaction->began = now();
    take(connection, std::move(*first));
    queue(Queue::game).erase(first);
}

void Pool::take(Connection& connection, Request request) {
    if (const auto key = request.key_to_lock(); key && connections_.size() > 1) {
        connection.transaction->locks.emplace(*key);
    }
    connection.thread->requests().push_back(std::move(request));
}

/// On SQLite, the job that ends a shared unit goes on to open the next, so that one commit can store both.
void Pool::start_transaction_job(Connection& connection) {
    Requests& waiting = queue(Queue::game);
    const std::vector<Request>& requests = connection.thread->requests();
    while (shares_commits_ && connection.transaction->mode == Mode::shared && requests.back().ends_transaction() &&
           requests.size() < max_batch_requests && now() - connection.turn_began < shared_commit_time) {
        const auto next =
            std::ranges::find_if(waiting, [](const Request& request) { return request.opens.has_value(); });
        if (next == waiting.end() || runs_alone(*next)) break;
        end_transaction(connection.transaction->key);
        open_transaction(connection, next);
    }
    start_job(connection, DbThread::Job::transaction);
}

void Pool::start_job(Connection& connection, DbThread::Job job) {
    connection.active_at = now();
    connection.thread->start(job);
}

}  // namespace skyloom::db
