// Asio runs the thread, its tasks and timers, and waits for listeners and dials. Open sockets stand in one epoll set
// that Asio waits on as a whole. Waiting on each would cost a second system call for every read (a recv that finds
// nothing, or an epoll_ctl), and reading through Asio would need a buffer for each idle connection.
#include "net/socket_thread.h"

#include <pthread.h>
#include <sched.h>
#include <sys/epoll.h>

#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <thread>

#include "framework/core/flush_scope.h"
#include "framework/core/wake_batch.h"

namespace skyloom::net {

namespace asio = boost::asio;

namespace {

Nanoseconds coarse_time() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    return std::chrono::seconds(time.tv_sec) + Nanoseconds(time.tv_nsec);
}

/// At a high rate of events, taking a busy core for every few of them costs a tenth of the throughput. So then, and
/// only then, the thread wakes as a batch task: at once if a core is idle, and else when one comes free. Its own
/// thread only.
class WakePolicy {
public:
    void count(std::size_t events) {
        constexpr Nanoseconds period = Milliseconds(20);
        constexpr Nanoseconds high_rate_gap = std::chrono::microseconds(10);
        events_ += static_cast<std::int64_t>(events);
        const Nanoseconds now = coarse_time();
        if (now - since_ < period) return;
        const bool is_high = std::exchange(events_, 0) * high_rate_gap > now - std::exchange(since_, now);
        if (is_high == std::exchange(was_high_, is_high) || !is_default_) return;
        const sched_param no_priority{};
        sched_setscheduler(0, is_high ? SCHED_BATCH : SCHED_OTHER, &no_priority);
    }

private:
    /// A policy that the operator chose stays.
    bool is_default_ = sched_getscheduler(0) == SCHED_OTHER;
    bool was_high_ = false;
    std::int64_t events_ = 0;
    Nanoseconds since_{};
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
    asio::io_context context{1};
    asio::posix::stream_descriptor any_ready{context, epoll.get()};
    std::array<char, std::size_t{64} << 10> read_buffer{};
    std::thread thread;

private:
    void run(Executor& executor) {
        WakeBatch wakes(executor);
        FlushScope flushes;
        while (context.run_one() != 0) {
            flushes.flush();
            wakes.release();
        }
    }

    void await_readiness() {
        any_ready.async_wait(asio::posix::descriptor_base::wait_read, [this](boost::system::error_code error) {
            if (error) return;
            report_readiness();
            await_readiness();
        });
    }

    void report_readiness() {
        const int count = epoll_wait(epoll.get(), events_.data(), static_cast<int>(events_.size()), 0);
        if (count <= 0) return;
        wake_policy_.count(count);
        for (const epoll_event& event : std::span(events_).first(count)) {
            static_cast<Watcher*>(event.data.ptr)
                ->on_ready({.read = (event.events & EPOLLIN) != 0,
                            .write = (event.events & EPOLLOUT) != 0,
                            .broken = (event.events & (EPOLLERR | EPOLLHUP)) != 0});
        }
    }

    std::array<epoll_event, 256> events_{};
    WakePolicy wake_policy_;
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

int SocketThread::epoll() const { return state_->epoll.get(); }

// Closing is not enough: a child process, or the standard input, may hold the same file open.
WatchedDescriptor::~WatchedDescriptor() {
    if (added_) epoll_ctl(epoll_, EPOLL_CTL_DEL, get(), nullptr);
}

bool WatchedDescriptor::watch(Watcher& watcher, Readiness wanted) {
    if (added_ && wanted == wanted_) return true;
    epoll_event event{.events = (wanted.read ? EPOLLIN : 0U) | (wanted.write ? EPOLLOUT : 0U), .data = {&watcher}};
    // A hang-up cannot be masked, and would be reported without end to a watcher that will not read.
    if (event.events == 0) event.events = EPOLLONESHOT;
    if (epoll_ctl(epoll_, added_ ? EPOLL_CTL_MOD : EPOLL_CTL_ADD, get(), &event) != 0) return false;
    wanted_ = wanted;
    added_ = true;
    return true;
}

}  // namespace skyloom::net
