#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "framework/core/actor/service.h"
#include "framework/core/actor/settings.h"
#include "framework/core/scheduler/executor.h"

namespace skyloom {

class Alarms;
class Names;
class Registry;
struct LogDetails;

/// The order in which a node winds down. The log closes after all of them.
enum class ShutdownStage { listeners, players, game, storage };

/// Makes a service of one kind from the rest of its launch line. It throws to refuse.
using ServiceFactory = std::function<std::unique_ptr<Service>(std::string_view arguments)>;

/// A set of services and all that they share. Any thread, except where a member says otherwise.
class Node {
public:
    /// Starts the executor. The clock and the executor must outlive the node. Throws on a bad setting.
    Node(Config config, Clock& clock, Executor& executor);
    ~Node();  // NOLINT(bugprone-exception-escape): a node that cannot close terminates either way

    Settings& settings() { return settings_; }
    const Clock& clock() const { return clock_; }
    Executor& executor() const { return executor_; }
    Names& names() const { return *names_; }

    /// Only before the first launch.
    void add_kind(std::string kind, ServiceFactory factory);
    /// Makes a service, such as kind "snlua" with arguments "main". It starts in a turn of its own, and then replies to
    /// `starter`. Throws if the kind is unknown, if its factory or `Service::on_launch` throws, or once the node is
    /// closing. Only Skynet's C services tell no arguments from empty ones.
    Address launch(std::string_view kind, std::optional<std::string_view> arguments, Caller starter = {});
    /// The same for a service that the caller has made. `label` is what operators see.
    Address launch(std::unique_ptr<Service> service, std::string label, Caller starter = {});
    /// The address and names stop working at once; unanswered requests fail. False if nobody has that address.
    bool kill(Address address);
    bool is_alive(Address address) const;
    /// `monitor` gets an empty `client` message from each service that ends.
    void set_exit_monitor(Address monitor) { exit_monitor_ = monitor; }
    Address exit_monitor() const { return exit_monitor_; }

    /// From now on `signal` calls `handler` for that service, on the signaller's thread. An empty one undoes that.
    void set_signal_handler(Address service, std::function<void(int)> handler);
    /// Without such a handler, 1 logs the service's memory, and any other number interrupts the running Lua handler.
    void signal(Address service, int number);
    /// As `ServiceSlot::set_tick`, for any service. False if nobody on this node has that address.
    bool set_tick(Address service, Milliseconds delay, Session session);

    /// Puts `message` in a mailbox. If nobody has that address, returns false and leaves `message` as it is.
    bool post(Address to, MessagePtr& message, Urgency urgency = Urgency::now);
    bool post(Address to, MessagePtr&& message) { return post(to, message); }
    /// The same for several messages, in one step. The queue owns its messages, and keeps them on false.
    bool post(Address to, IntrusiveQueue<Message>& messages, Urgency urgency = Urgency::now);
    /// Both do nothing, and return false, for a caller with session 0.
    bool reply(Address source, Caller caller, std::string_view bytes = {});
    bool fail(Address source, Caller caller, std::string_view reason);

    /// Lines go to this service as `text` messages. While there is none they go to the standard error stream.
    void set_logger(Address logger);
    Address logger() const { return logger_; }
    void log(Address source, std::string_view line, LogLevel level = LogLevel::info);
    void log(Address source, std::string_view line, std::unique_ptr<LogDetails> details);

    /// At that stage of a shutdown, `service` gets a `shutdown` request. A stage asks its services one at a time, last
    /// registered first. If one fails, or takes longer than `shutdown_timeout`, the exit status is 1.
    void stop_at(ShutdownStage stage, Address service);
    /// Goes through the stages, and then finishes with `status`. Further calls do nothing.
    void shut_down(int status = 0);
    bool is_shutting_down() const { return shutting_down_; }
    Milliseconds shutdown_timeout() const { return shutdown_timeout_; }
    /// Ends without the stages. Only the first call counts.
    void finish(int status);
    /// Set once the node has finished.
    std::optional<int> exit_status() const;
    /// Blocks until the node has finished, and returns the status.
    int wait();

    /// Returns the node to how it was made from `config`, but for the services that are still alive, so that a program
    /// can start on it again. Only on the `SteppedExecutor`, between steps.
    void reset(const Config& config);

    /// Ends every service, the logger last, and stops the executor. Call it, from the thread that made the node,
    /// before destroying whatever services use. False if a handler is stuck outside Lua: the log is written as far
    /// as it can be, and the process can only exit.
    bool close();
    bool is_closing() const;

    // Internal: for executors, and for the code that reports on services.
    Registry& registry() const { return *registry_; }
    Alarms& alarms() const { return *alarms_; }
    /// A service that the watchdog has reported and that is still on the same message, or `Address::none`.
    Address stuck_service() const { return stuck_service_; }
    void set_stuck_service(Address service) { stuck_service_ = service; }
    /// Counts toward a release of memory to the system. The counter is shared, so do not call it for each message.
    void note_freed_memory(std::size_t bytes) { freed_memory_ += bytes; }
    /// The same for payloads. They count only after traffic has dropped, since until then the memory is reused.
    void note_freed_payloads(std::size_t bytes) { freed_payloads_ += bytes; }
    /// Whether a release is worthwhile. One thread calls it once a second.
    bool take_freed_memory();

private:
    static constexpr int running = -1;

    void make_vital(Address service);
    bool has_stops();
    std::optional<Address> take_next_stop();

    Settings settings_;
    Clock& clock_;
    Executor& executor_;
    std::unique_ptr<Registry> registry_;
    std::unique_ptr<Names> names_;
    std::unique_ptr<Alarms> alarms_;
    std::map<std::string, ServiceFactory, std::less<>> kinds_;
    std::atomic<Address> logger_ = Address::none;
    std::atomic<Address> exit_monitor_ = Address::none;
    std::atomic<Address> stuck_service_ = Address::none;
    Milliseconds shutdown_timeout_;
    std::mutex stops_mutex_;
    std::vector<std::pair<ShutdownStage, Address>> stops_;
    std::mutex signals_mutex_;
    std::map<Address, std::function<void(int)>> signal_handlers_;
    std::atomic<bool> shutting_down_ = false;
    std::atomic<int> status_ = running;
    bool closed_ = false;
    alignas(64) std::atomic<std::size_t> freed_memory_ = 0;
    std::atomic<std::size_t> freed_payloads_ = 0;
    std::size_t most_freed_payloads_ = 0;
};

}  // namespace skyloom
