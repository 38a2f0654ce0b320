#include "framework/core/scheduler/scheduler.h"

#include <pthread.h>

#include <algorithm>
#include <sstream>
#include <thread>

#include "framework/core/actor/settings.h"
#include "framework/core/memory/block_cache.h"
#include "framework/core/memory/heap.h"
#include "framework/core/scheduler/flush_scope.h"
#include "framework/core/text/error.h"

namespace skyloom {

namespace {

using std::chrono::microseconds;

/// How long services that message each other may run back to back before the worker turns to its queues.
constexpr Nanoseconds slice = microseconds(50);
/// A longer turn marks its service slow. A worker with no progress for this long is stalled, and others steal its work.
constexpr Nanoseconds long_turn = microseconds(150);
/// Longer than the kernel's time slices: a worker that is stalled for this long is probably not just waiting for a
/// core.
constexpr Nanoseconds long_absence = Milliseconds(20);
/// Without `profile`, only every eighth turn reads the clock. After a long interval, the next 32 do, to find the cause.
constexpr int turns_per_reading = 8;
constexpr int careful_turns = 32;
/// Once every worker has been stalled for this long, the standbys step in.
constexpr Nanoseconds stall = std::chrono::seconds(1);

Nanoseconds real_time() { return std::chrono::steady_clock::now().time_since_epoch(); }

std::size_t count_cores() {
    cpu_set_t cores{};
    sched_getaffinity(0, sizeof cores, &cores);
    return static_cast<std::size_t>(std::max(CPU_COUNT(&cores), 1));
}

/// Empty if the config sets none.
std::vector<int> read_weights(const Settings& settings) {
    const std::optional<std::string> given = settings.find("weights");
    if (!given) return {};
    std::string spaced = *given;
    std::replace(spaced.begin(), spaced.end(), ',', ' ');
    std::istringstream words(spaced);
    std::vector<int> weights;
    bool in_range = true;
    for (int weight = 0; words >> weight;) {
        in_range = in_range && weight >= -1 && weight <= 30;
        weights.push_back(weight);
    }
    if (weights.empty() || !words.eof() || !in_range) {
        throw Error(R"(the config key "weights" must list numbers from -1 to 30, as in "-1, 0, 1", not "{}")", *given);
    }
    return weights;
}

}  // namespace

struct alignas(64) Scheduler::Worker {
    bool is_stalled(Nanoseconds time) const { return stalled_at.load(std::memory_order_relaxed) < time; }
    bool has_work() const { return next.load() != nullptr || !queue.empty(); }
    ServiceSlot* take_next() {
        return next.load(std::memory_order_relaxed) != nullptr ? next.exchange(nullptr) : nullptr;
    }

    // Any thread.
    std::atomic<ServiceSlot*> next = nullptr;
    RunningTurn turn;
    std::atomic<bool> should_release_memory = false;
    /// When it counts as stalled unless it makes progress. In the past during a slow turn, and zero while it sleeps.
    std::atomic<Nanoseconds> stalled_at{};
    RunQueue queue;

    // Its own thread.
    Scheduler* scheduler = nullptr;
    FlushScope* output = nullptr;
    std::optional<int> weight;
    int untimed_turns = 0;
    int careful_turns = 0;
    bool in_slow_turn = false;
    Nanoseconds now{};
    Nanoseconds slice_end{};
    std::size_t last_peer = 0;

    IdleWorkers::Sleeper sleeper;
    std::thread thread;
};

thread_local Scheduler::Worker* Scheduler::this_worker = nullptr;

Scheduler::Scheduler(Settings& settings)
    : cores_(count_cores()),
      workers_(static_cast<std::size_t>(settings.integer("thread", static_cast<std::int64_t>(cores_), 1, 1024))),
      profile_(settings.flag("profile", true)),
      idle_(workers_.size(), cores_) {
    // Programs read it back, to size their pools.
    settings.add("thread", std::to_string(workers_.size()));
    const std::vector<int> weights = read_weights(settings);
    for (std::size_t i = 0; i < workers_.size(); ++i) {
        workers_[i] = std::make_unique<Worker>();
        workers_[i]->scheduler = this;
        if (!weights.empty()) workers_[i]->weight = weights[std::min(i, weights.size() - 1)];
        workers_[i]->last_peer = i;
    }
    try {
        for (const auto& worker : workers_) worker->thread = std::thread([this, own = worker.get()] { work(*own); });
    } catch (const std::system_error& error) {
        stop();
        throw Error(R"(cannot start {} workers: {} (lower the config key "thread"))", workers_.size(), error.what());
    }
}

Scheduler::~Scheduler() { stop(); }

void Scheduler::stop() {
    stopping_ = true;
    idle_.wake_all(true);
    for (const auto& worker : workers_) {
        if (worker->thread.joinable()) worker->thread.join();
    }
    vital_standby_.stop();
    shutdown_standby_.stop();
}

bool Scheduler::schedule_here(ServiceSlot& slot) {
    Worker* worker = this_worker;
    if (worker == nullptr || worker->scheduler != this) return false;
    if (ServiceSlot* displaced = worker->next.exchange(&slot)) worker->queue.push(*displaced);
    if (worker->in_slow_turn) {
        idle_.request_worker();
    } else {
        idle_.ensure_watch();
    }
    return true;
}

void Scheduler::schedule_from_outside(ReadyQueue& slots) {
    outside_.append_from_outside(slots);
    const Nanoseconds now = real_time();
    // The work cannot be missed either way: a worker that is going to sleep checks the queue once more.
    if (std::all_of(workers_.begin(), workers_.end(), [&](const auto& worker) { return worker->is_stalled(now); })) {
        idle_.request_worker();
    } else {
        idle_.ensure_watch();
    }
}

void Scheduler::work(Worker& worker) {
    pthread_setname_np(pthread_self(), "worker");
    this_worker = &worker;
    worker.turn.bind_to_this_thread();
    FlushScope output;
    worker.output = &output;
    const std::function<bool()> has_work = [&] {
        const Nanoseconds now = real_time();
        return has_urgent_work(now) && !is_spare(worker, now);
    };
    bool searching = true;
    while (!stopping_.load(std::memory_order_relaxed)) {
        if (worker.should_release_memory.load(std::memory_order_relaxed)) {
            worker.should_release_memory = false;
            release_free_memory();
        }
        ServiceSlot* slot = take_own(worker);
        if (slot == nullptr) slot = search(worker);
        if (slot == nullptr) {
            worker.stalled_at.store({}, std::memory_order_relaxed);
            idle_.sleep(worker.sleeper, std::exchange(searching, true), has_work);
            worker.slice_end = Nanoseconds::max();
            continue;
        }
        if (std::exchange(searching, false)) {
            // Senders wake nobody while a worker is searching, so this worker must do it for them.
            idle_.stop_searching();
            if (has_work()) {
                idle_.request_worker();
            } else if (idle_.others_awake()) {
                idle_.ensure_watch();
            }
        }
        run_turn(worker, *slot);
    }
    BlockCache::of_this_thread().clear();
}

void Scheduler::run_turn(Worker& worker, ServiceSlot& slot) {
    const bool slow = slot.slow.get();
    worker.in_slow_turn = slow;
    if (slow) {
        if (std::exchange(worker.untimed_turns, 0) > 0) worker.now = real_time();
        worker.stalled_at.store(worker.now - long_turn, std::memory_order_relaxed);
        if (!worker.queue.empty() || !outside_.empty()) idle_.request_worker();
    } else if (!worker.queue.empty()) {
        idle_.ensure_watch();
    }

    if (profile_) slot.turn_began.set(worker.now);
    worker.turn.begin(slot);
    slot.run_turn(worker.weight);
    worker.turn.end();
    worker.output->flush();

    if (++worker.untimed_turns == turns_per_reading || profile_ || slow || worker.careful_turns > 0) {
        const Nanoseconds before = std::exchange(worker.now, real_time());
        const Nanoseconds spent = worker.now - before;
        worker.stalled_at.store(worker.now + long_turn, std::memory_order_relaxed);
        if (profile_) {
            slot.turn_began.set({});
            slot.cpu_time.add(spent);
        }
        if (std::exchange(worker.untimed_turns, 0) == 1) {
            slot.slow.set(spent > long_turn);
            worker.careful_turns = std::max(worker.careful_turns - 1, 0);
        } else if (spent > long_turn) {
            worker.careful_turns = careful_turns;
        }
    }
    if (slot.end_turn() == ServiceSlot::Turn::more_to_do) worker.queue.push(slot);
}

ServiceSlot* Scheduler::take_own(Worker& worker) {
    if (worker.now >= worker.slice_end) start_slice(worker);
    ServiceSlot* slot = worker.take_next();
    return slot != nullptr ? slot : worker.queue.pop();
}

// Queued services go ahead of `next`, whose chain of messages has had the last slice.
void Scheduler::start_slice(Worker& worker) {
    worker.slice_end = worker.now + slice;
    ReadyQueue waiting;
    if (is_spare(worker, worker.now)) {
        worker.queue.take_all(waiting);
        if (ServiceSlot* next = worker.take_next()) waiting.push(*next);
        outside_.append_from_outside(waiting);
        return;
    }
    Worker& peer = next_awake_peer(worker);
    if (&peer != &worker && peer.is_stalled(worker.now)) {
        peer.queue.take_half(waiting);
        if (ServiceSlot* stranded = peer.take_next()) waiting.push(*stranded);
    }
    // The oldest stolen service runs at once. If it waited for a long turn here, the peer would keep stealing it back.
    ServiceSlot* stolen = waiting.pop();
    outside_.take_all(waiting);
    if (stolen == nullptr && waiting.empty() && worker.queue.empty()) return;
    if (ServiceSlot* next = worker.next.exchange(stolen)) waiting.push(*next);
    worker.queue.append(waiting);
    if (worker.queue.size() > (stolen != nullptr ? 0 : 1)) idle_.request_worker();
}

Scheduler::Worker& Scheduler::next_awake_peer(Worker& worker) {
    for (std::size_t left = workers_.size(); left > 0; --left) {
        worker.last_peer = worker.last_peer + 1 == workers_.size() ? 0 : worker.last_peer + 1;
        Worker& peer = *workers_[worker.last_peer];
        if (&peer != &worker && peer.stalled_at.load(std::memory_order_relaxed) != Nanoseconds::zero()) return peer;
    }
    return worker;
}

// Whether enough other workers are active to fill the cores. Extra workers help only while handlers block or run long.
// Otherwise they compete for the cores, and one that is preempted holds up the service that it was running.
bool Scheduler::is_spare(const Worker& worker, Nanoseconds now) const {
    if (workers_.size() <= cores_) return false;
    std::size_t cores_in_use = 0;
    bool one_is_responsive = false;
    for (const auto& other : workers_) {
        if (other.get() == &worker || other->is_stalled(now - long_absence)) continue;
        ++cores_in_use;
        one_is_responsive = one_is_responsive || !other->is_stalled(now);
    }
    return one_is_responsive && cores_in_use >= cores_;
}

ServiceSlot* Scheduler::search(Worker& worker) {
    worker.now = real_time();
    worker.untimed_turns = 0;
    if (is_spare(worker, worker.now)) return nullptr;
    ReadyQueue found;
    outside_.take_all(found);
    for (std::size_t i = 1; i <= workers_.size() && found.empty(); ++i) {
        Worker& peer = *workers_[(worker.last_peer + i) % workers_.size()];
        peer.queue.take_half(found);
        if (!found.empty() || !peer.is_stalled(worker.now)) continue;
        if (ServiceSlot* stranded = peer.take_next()) found.push(*stranded);
    }
    ServiceSlot* slot = found.pop();
    if (slot != nullptr) {
        worker.queue.append(found);
        worker.slice_end = worker.now + slice;
        worker.stalled_at.store(worker.now + long_turn, std::memory_order_relaxed);
    }
    return slot;
}

bool Scheduler::has_urgent_work(Nanoseconds now) const {
    return !outside_.empty() || std::any_of(workers_.begin(), workers_.end(), [&](const auto& worker) {
        return worker->is_stalled(now) && worker->has_work();
    });
}

std::vector<ServiceSlot*> Scheduler::running() const {
    std::vector<ServiceSlot*> slots{vital_standby_.turn.slot(), shutdown_standby_.turn.slot()};
    slots.reserve(slots.size() + workers_.size());
    for (const auto& worker : workers_) slots.push_back(worker->turn.slot());
    return slots;
}

bool Scheduler::is_stalled() const {
    const Nanoseconds since = real_time() - stall;
    return std::all_of(workers_.begin(), workers_.end(),
                       [&](const auto& worker) { return worker->turn.slot() != nullptr && worker->is_stalled(since); });
}

void Scheduler::use_standbys(bool is_shutting_down) {
    if (!is_stalled()) return;
    vital_standby_.activate();
    if (is_shutting_down) shutdown_standby_.activate();
}

ServiceSlot* Scheduler::take_waiting(Standby::Runs runs) {
    const auto wanted = [runs](const ServiceSlot& slot) {
        return runs == Standby::Runs::all_services || slot.vital.get();
    };
    for (const auto& worker : workers_) {
        ServiceSlot* next = worker->next;
        if (next != nullptr && wanted(*next) && worker->next.compare_exchange_strong(next, nullptr)) return next;
        if (ServiceSlot* slot = worker->queue.take_first(wanted)) return slot;
    }
    return outside_.take_first(wanted);
}

void Scheduler::release_memory() {
    for (const auto& worker : workers_) worker->should_release_memory = true;
    idle_.wake_all(false);
}

void Scheduler::probe(Address service) {
    for (const auto& worker : workers_) worker->turn.probe(service);
    vital_standby_.turn.probe(service);
    shutdown_standby_.turn.probe(service);
}

}  // namespace skyloom
