#pragma once

#include <functional>

#include "framework/core/actor/node.h"
#include "framework/core/scheduler/stepped_executor.h"

namespace skyloom {

/// Stands for the process of the game under test, which a case may crash or restart. The case's own service, and the
/// network that it shares with the game, live through that. One thread, which calls `before_step` and `on_idle`.
class GameProcess {
public:
    struct Hooks {
        /// Starts the log and the game, and calls the function once that is done.
        std::function<void(std::function<void()>)> boot;
        /// Drops what the game's services keep outside their own memory.
        std::function<void()> reset;
    };

    /// The node was made from `config`, which must outlive this.
    GameProcess(Node& node, SteppedExecutor& executor, const Config& config)
        : node_(node), executor_(executor), config_(config) {}

    void start(Hooks hooks, std::function<void()> on_started);
    /// Kills the game after that many more steps, or once nothing can run. `caller` is the case, which gets a reply
    /// when the game has started again. Throws if a restart is under way.
    void crash(Caller caller, std::int64_t after_steps);
    /// The same with a shutdown.
    void restart(Caller caller);

    bool is_starting() const { return phase_ == Phase::starting; }
    void before_step();
    /// Call it when nothing can run without time passing. True if something now can.
    bool on_idle();

private:
    enum class Phase { starting, running, crashing, shutting_down, down };

    void begin(Phase phase, Caller caller);
    void boot(std::function<void()> on_started);
    void kill_services();

    Node& node_;
    SteppedExecutor& executor_;
    const Config& config_;
    Hooks hooks_;
    Phase phase_ = Phase::starting;
    Caller case_;
    std::int64_t steps_left_ = 0;
};

}  // namespace skyloom
