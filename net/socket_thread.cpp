// Asio runs the thread, its tasks and timers, and waits for listeners and dials. Open sockets are in one epoll set
// that Asio waits on as a whole. Waiting on each would cost a second system call for every read (a recv that finds
// nothing, or an epoll_ctl), and reading through Asio would need a buffer for each idle connection.
#include "net/socket_thread.h"

#include <pthread.h>
#include <sys/epoll.h>

#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <thread>

#include "framework/core/scheduler/flush_scope.h"
#include "framework/core/scheduler/wake_batch.h"

namespace skyloom::net {

namespace asio = boost::asio;

namespace {

Nanoseconds coarse_time() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    return std::chrono::seconds(time.tv_sec) + Nanoseconds(time.tv_nsec);
}

using Events = std::array<epoll_event, 256>;

/// Tells the watchers in an epoll set what is ready, and returns those events.
std::span<const epoll_event> report_ready(int epoll, Events& events) {
    const int count = epoll_wait(epoll, events.data(), static_cast<int>(events.size()), 0);
    const std::span<const epoll_event> batch = std::span(events).first(std::max(count, 0));
    for (const epoll_event& event : batch) {
        static_cast<Watcher*>(event.data.ptr)
            ->on_ready({.read = (event.events & EPOLLIN) != 0,
                        .write = (event.events & EPOLLOUT) != 0,
                        .broken = (event.events & (EPOLLERR | EPOLLHUP)) != 0});
    }
    return batch;
}

/// The epoll set of the patient descriptors, which is one member of the main set. A wake-up costs several times as much
/// as a message, so while their events follow each other closely it is polled at intervals. Its own thread only.
class PatientSet final : private Watcher {
public:
    PatientSet(asio::io_context& context, int main_epoll, int epoll)
        : timer_(context), main_epoll_(main_epoll), epoll_(epoll) {
        await(EPOLL_CTL_ADD);
    }

private:
    static constexpr Milliseconds interval{5};

    void await(int operation) {
        epoll_event event{.events = EPOLLIN | EPOLLONESHOT, .data = {static_cast<Watcher*>(this)}};
        epoll_ctl(main_epoll_, operation, epoll_, &event);
    }

    void on_ready(Readiness /*ready*/) override {
        const auto now = std::chrono::steady_clock::now();
        poll(now - std::exchange(woken_at_, now) < interval / 2);
    }

    void poll(bool is_busy) {
        const std::size_t count = report_ready(epoll_, events_).size();
        if (!is_busy || count == 0) return await(EPOLL_CTL_MOD);
        timer_.expires_after(count == events_.size() ? Milliseconds(0) : interval);
        timer_.async_wait([this](boost::system::error_code error) {
            if (!error) poll(true);
        });
    }

    asio::steady_timer timer_;
    int main_epoll_;
    int epoll_;
    std::chrono::steady_clock::time_point woken_at_;
    Events events_{};
};

/// Waking for every few events costs a busy node a tenth of its CPU time. So when many peers send at a high rate, the
/// thread sleeps between polls and takes more events at once. It never does while any peer is quick enough to notice,
/// such as one that waits for each answer and asks again. Its own thread only.
class Pacer {
public:
    void pause_after(std::span<const epoll_event> batch) {
        const Nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
        for (const epoll_event& event : batch) {
            LastEvent& last = last_events_[(event.data.u64 * hash_factor) >> (64U - hash_bits)];
            if (last.watcher == event.data.ptr && now - last.time < quick) no_pause_until_ = now + period;
            last = {event.data.ptr, now};
        }
        events_ += static_cast<std::int64_t>(batch.size());
        if (now - since_ >= period) is_busy_ = std::exchange(events_, 0) * busy_gap > now - std::exchange(since_, now);
        if (is_busy_ && now >= no_pause_until_ && batch.size() < full_batch) std::this_thread::sleep_for(pause);
    }

private:
    static constexpr Nanoseconds pause = std::chrono::microseconds(200);
    static constexpr Nanoseconds quick = std::chrono::microseconds(600);
    static constexpr Nanoseconds period = Milliseconds(1);
    static constexpr Nanoseconds busy_gap = std::chrono::microseconds(50);
    static constexpr std::size_t full_batch = 64;
    static constexpr unsigned hash_bits = 8;
    static constexpr std::uint64_t hash_factor = 0x9E3779B97F4A7C15;

    struct LastEvent {
        const void* watcher = nullptr;
        Nanoseconds time{};
    };

    /// A hash collision can evict a peer, but rarely within `quick`.
    std::array<LastEvent, std::size_t{1} << hash_bits> last_events_{};
    Nanoseconds no_pause_until_{};
    Nanoseconds since_{};
    std::int64_t events_ = 0;
    bool is_busy_ = false;
};

}  // namespace

class SocketThread::State {
public:
    explicit State(Executor& executor) {
        await_readiness();
        thread = std::thread([this, &executor] { run(executor); });
        pthread_setname_np(thread.native_handle(), "socket");
    }

    // Declared first, since tasks that never ran may hold descriptors that are in the set.
    Descriptor epoll{epoll_create1(EPOLL_CLOEXEC)};
    Descriptor patient_epoll{epoll_create1(EPOLL_CLOEXEC)};
    // With a hint of one thread, what a task posts is held back until it ends, and other threads' posts overtake it.
    asio::io_context context{BOOST_ASIO_CONCURRENCY_HINT_SAFE};
    asio::posix::stream_descriptor any_ready{context, epoll.get()};
    PatientSet patient{context, epoll.get(), patient_epoll.get()};
    std::array<char, std::size_t{64} << 10> read_buffer{};
    std::thread thread;

private:
    void run(Executor& executor) {
        WakeBatch wakes(executor);
        FlushScope flushes;
        while (context.run_one() != 0) {
            flushes.flush();
            wakes.release();
            if (!batch_.empty()) pacer_.pause_after(std::exchange(batch_, {}));
        }
    }

    void await_readiness() {
        any_ready.async_wait(asio::posix::descriptor_base::wait_read, [this](boost::system::error_code error) {
            if (error) return;
            batch_ = report_ready(epoll.get(), events_);
            await_readiness();
        });
    }

    Events events_{};
    std::span<const epoll_event> batch_;
    Pacer pacer_;
};

SocketThread::SocketThread(Node& node)
    : started_at_(coarse_time() - node.clock().now()), state_(std::make_unique<State>(node.executor())) {}

SocketThread::~SocketThread() {
    stop();
    state_->any_ready.release();
}

void SocketThread::stop() {
    state_->context.stop();
    if (state_->thread.joinable()) state_->thread.join();
}

void SocketThread::post(Task task) { asio::post(state_->context, std::move(task)); }

void SocketThread::after(Milliseconds delay, Task task) {
    auto timer = std::make_unique<asio::steady_timer>(state_->context, delay);
    asio::steady_timer& waiting = *timer;
    waiting.async_wait([timer = std::move(timer), task = std::move(task)](boost::system::error_code) { task(); });
}

Nanoseconds SocketThread::rough_time() const { return coarse_time() - started_at_; }

std::span<char> SocketThread::read_buffer() { return state_->read_buffer; }

asio::io_context& SocketThread::context() { return state_->context; }

int SocketThread::epoll(bool is_patient) const { return (is_patient ? state_->patient_epoll : state_->epoll).get(); }

// Closing is not enough: a child process, or the standard input, may hold the same file open.
WatchedDescriptor::~WatchedDescriptor() {
    if (watcher_ != nullptr) epoll_ctl(epoll_, EPOLL_CTL_DEL, get(), nullptr);
}

int WatchedDescriptor::control(int epoll, int operation, Readiness wanted) const {
    epoll_event event{.events = (wanted.read ? EPOLLIN : 0U) | (wanted.write ? EPOLLOUT : 0U), .data = {watcher_}};
    // A hang-up cannot be masked, and would be reported without end to a watcher that will not read.
    if (event.events == 0) event.events = EPOLLONESHOT;
    return epoll_ctl(epoll, operation, get(), &event) != 0 ? errno : 0;
}

int WatchedDescriptor::watch(Watcher& watcher, Readiness wanted) {
    if (watcher_ != nullptr && wanted == wanted_) return 0;
    Watcher* before = std::exchange(watcher_, &watcher);
    if (const int error = control(epoll_, before != nullptr ? EPOLL_CTL_MOD : EPOLL_CTL_ADD, wanted)) {
        watcher_ = before;
        return error;
    }
    wanted_ = wanted;
    return 0;
}

void WatchedDescriptor::set_patient(bool is_patient) {
    const int target = thread_.epoll(is_patient);
    if (watcher_ == nullptr || control(target, EPOLL_CTL_ADD, wanted_) != 0) return;
    epoll_ctl(std::exchange(epoll_, target), EPOLL_CTL_DEL, get(), nullptr);
}

}  // namespace skyloom::net
