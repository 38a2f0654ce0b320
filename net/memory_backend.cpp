// A network with no sockets, for tests: pipes in memory, found by port.
#include <array>
#include <deque>
#include <map>
#include <mutex>

#include "framework/core/text/error.h"
#include "net/transport.h"

namespace skyloom::net {

namespace {

/// Runs each task in a turn of a service, so that tasks and timers follow the node's order and clock. Any thread.
class ServiceLoop final : public Loop {
public:
    explicit ServiceLoop(Node& node) : node_(node) {}

    void post(Task task) override {
        const std::lock_guard lock(mutex_);
        if (stopped_) return;
        if (address_ == Address::none) address_ = node_.launch(std::make_unique<Runner>(*this), "skyloom.network");
        tasks_.push_back(std::move(task));
        node_.post(address_, Message::copy(MessageType::socket, Address::none, 0));
    }

    void after(Milliseconds delay, Task task) override {
        post([this, delay, task = std::move(task)] {
            timed_[++last_timer_] = task;
            runner_->set_timer(delay, last_timer_);
        });
    }

    Nanoseconds rough_time() const override { return node_.clock().now(); }
    std::span<char> read_buffer() override { return read_buffer_; }

    /// Drops the waiting tasks, and any later ones. Call it after the node has closed.
    void stop() {
        {
            const std::lock_guard lock(mutex_);
            stopped_ = true;
        }
        tasks_.clear();
        timed_.clear();
    }

private:
    class Runner final : public Service {
    public:
        explicit Runner(ServiceLoop& loop) : loop_(loop) { loop.runner_ = this; }

        void receive(MessagePtr& message) override {
            loop_.run(*message);
            fail(message->caller(), "the network takes no requests");
        }

    private:
        ServiceLoop& loop_;
    };

    void run(const Message& message) {
        Task task;
        if (message.type == MessageType::response) {
            if (auto timed = timed_.extract(message.session)) task = std::move(timed.mapped());
        } else if (const std::lock_guard lock(mutex_); message.type == MessageType::socket && !tasks_.empty()) {
            task = std::move(tasks_.front());
            tasks_.pop_front();
        }
        if (task) task();
    }

    Node& node_;
    std::mutex mutex_;
    bool stopped_ = false;
    Address address_ = Address::none;
    std::deque<Task> tasks_;

    // Used only inside the service.
    Service* runner_ = nullptr;
    std::map<Session, Task> timed_;
    Session last_timer_ = 0;
    std::array<char, std::size_t{64} << 10> read_buffer_{};
};

/// What the system would buffer for a reader.
constexpr std::size_t pipe_capacity = std::size_t{256} << 10;

/// Both directions of a connection. Any thread.
struct Pipe : std::enable_shared_from_this<Pipe> {
    struct End {
        std::string input;
        Watcher* watcher = nullptr;
        Readiness wanted;
        bool input_ended = false;
        bool gone = false;
    };

    explicit Pipe(Loop& on) : loop(on) {}

    Readiness readiness(std::size_t side) const {
        const End& end = ends[side];
        const End& peer = ends[1 - side];
        return {.read = end.wanted.read && (!end.input.empty() || end.input_ended),
                .write = end.wanted.write && (peer.input.size() < pipe_capacity || peer.gone)};
    }

    /// With the mutex held.
    void changed() {
        if (readiness(0) == Readiness{} && readiness(1) == Readiness{}) return;
        if (!std::exchange(reporting, true)) loop.post([self = shared_from_this()] { self->report(); });
    }

    void report() {
        std::unique_lock lock(mutex);
        for (const std::size_t side : {0, 1}) {
            const Readiness ready = readiness(side);
            if (ready == Readiness{}) continue;
            Watcher* watcher = ends[side].watcher;
            lock.unlock();
            watcher->on_ready(ready);
            lock.lock();
        }
        reporting = false;
        changed();
    }

    Loop& loop;
    std::mutex mutex;
    std::array<End, 2> ends;
    bool reporting = false;
};

class PipeTransport final : public Transport {
public:
    PipeTransport(std::shared_ptr<Pipe> pipe, std::size_t side)
        : pipe_(std::move(pipe)), own_(pipe_->ends[side]), peer_(pipe_->ends[1 - side]) {}
    PipeTransport(const PipeTransport&) = delete;
    PipeTransport& operator=(const PipeTransport&) = delete;

    ~PipeTransport() override {
        const std::lock_guard lock(pipe_->mutex);
        own_ = {.gone = true};
        peer_.input_ended = true;
        pipe_->changed();
    }

    Transfer read(std::span<char> buffer) override {
        const std::lock_guard lock(pipe_->mutex);
        const std::size_t size = own_.input.copy(buffer.data(), buffer.size());
        own_.input.erase(0, size);
        pipe_->changed();
        return {.size = size, .ended = size == 0 && own_.input_ended};
    }

    Transfer write(std::span<const std::string_view> pieces) override {
        const std::lock_guard lock(pipe_->mutex);
        if (peer_.gone) return {.error = EPIPE};
        const std::size_t before = peer_.input.size();
        for (const std::string_view piece : pieces) peer_.input += piece.substr(0, pipe_capacity - peer_.input.size());
        pipe_->changed();
        return {.size = peer_.input.size() - before};
    }

    int watch(Watcher& watcher, Readiness wanted) override {
        const std::lock_guard lock(pipe_->mutex);
        own_.watcher = &watcher;
        own_.wanted = wanted;
        pipe_->changed();
        return 0;
    }

    void end_output() override {
        const std::lock_guard lock(pipe_->mutex);
        peer_.input_ended = true;
        pipe_->changed();
    }

    std::size_t in_flight() const override { return 0; }

private:
    std::shared_ptr<Pipe> pipe_;
    Pipe::End& own_;
    Pipe::End& peer_;
};

class MemoryBackend final : public Backend {
public:
    explicit MemoryBackend(Node& node) : loop_(node) {}

    std::unique_ptr<Listener> listen(const Endpoint& where, int /*backlog*/, Accepted accepted) override {
        const std::lock_guard lock(mutex_);
        const std::uint16_t number = where.port() != 0 ? where.port() : unused_port();
        if (ports_.contains(number)) throw std::system_error(EADDRINUSE, std::generic_category());
        auto port = std::make_unique<Port>(*this, where.with_port(number), std::move(accepted));
        ports_[number] = port.get();
        return port;
    }

    void dial(std::vector<Endpoint> endpoints, Dialled dialled) override {
        loop_.post([this, to = endpoints.front(), dialled = std::move(dialled)] {
            RawConnection raw = connect_to(to);
            const std::string error = raw.transport ? "" : describe_error(ECONNREFUSED);
            dialled(std::move(raw), error);
        });
    }

    Loop& next_loop() override { return loop_; }
    void stop() override { loop_.stop(); }

private:
    class Port final : public Listener {
    public:
        Port(MemoryBackend& backend, const Endpoint& endpoint, Accepted accepted)
            : backend_(backend), endpoint_(endpoint), accepted_(std::move(accepted)) {}
        Port(const Port&) = delete;
        Port& operator=(const Port&) = delete;

        ~Port() override {
            const std::lock_guard lock(backend_.mutex_);
            backend_.ports_.erase(endpoint_.port());
        }

        Endpoint endpoint() const override { return endpoint_; }
        void start() override { set_started(true); }
        void pause() override { set_started(false); }

        /// With the backend's mutex held.
        void arrive(RawConnection raw) {
            backlog_.push_back(std::make_shared<RawConnection>(std::move(raw)));
            accept_waiting();
        }

    private:
        void set_started(bool started) {
            const std::lock_guard lock(backend_.mutex_);
            started_ = started;
            accept_waiting();
        }

        void accept_waiting() {
            if (!started_) return;
            for (const auto& raw : std::exchange(backlog_, {})) {
                backend_.loop_.post([raw, accepted = accepted_] { accepted(std::move(*raw)); });
            }
        }

        MemoryBackend& backend_;
        Endpoint endpoint_;
        Accepted accepted_;
        std::vector<std::shared_ptr<RawConnection>> backlog_;
        bool started_ = false;
    };

    RawConnection connect_to(const Endpoint& to) {
        const std::lock_guard lock(mutex_);
        const auto found = ports_.find(to.port());
        if (found == ports_.end()) return {};
        const auto pipe = std::make_shared<Pipe>(loop_);
        found->second->arrive({std::make_unique<PipeTransport>(pipe, 0), &loop_, to.with_port(unused_port())});
        return {std::make_unique<PipeTransport>(pipe, 1), &loop_, to};
    }

    std::uint16_t unused_port() {
        constexpr std::uint16_t first = 32768;
        do {
            last_port_ = std::max<std::uint16_t>(first, last_port_ + 1);
        } while (ports_.contains(last_port_));
        return last_port_;
    }

    ServiceLoop loop_;
    std::mutex mutex_;
    std::map<std::uint16_t, Port*> ports_;
    std::uint16_t last_port_ = 0;
};

}  // namespace

std::unique_ptr<Backend> memory_backend(Node& node) { return std::make_unique<MemoryBackend>(node); }

}  // namespace skyloom::net
