#include "services/testing/test/game_process.h"

#include "framework/core/actor/registry.h"
#include "framework/core/text/error.h"

namespace skyloom {

namespace {

class DeafLog final : public Service {
public:
    void receive(MessagePtr& /*message*/) override {}
};

}  // namespace

void GameProcess::start(Hooks hooks, std::function<void()> on_started) {
    hooks_ = std::move(hooks);
    boot(std::move(on_started));
}

void GameProcess::boot(std::function<void()> on_started) {
    phase_ = Phase::starting;
    hooks_.boot([this, on_started = std::move(on_started)] {
        phase_ = Phase::running;
        on_started();
    });
}

void GameProcess::begin(Phase phase, Caller caller) {
    if (phase_ != Phase::running) throw Error("the game is being restarted already");
    phase_ = phase;
    case_ = caller;
}

void GameProcess::crash(Caller caller, std::int64_t after_steps) {
    begin(Phase::crashing, caller);
    steps_left_ = after_steps;
}

void GameProcess::restart(Caller caller) {
    begin(Phase::shutting_down, caller);
    node_.shut_down();
}

void GameProcess::before_step() {
    if (phase_ == Phase::crashing ? steps_left_-- == 0 : phase_ == Phase::shutting_down && node_.exit_status()) {
        kill_services();
    }
}

bool GameProcess::on_idle() {
    if (phase_ == Phase::crashing) {
        kill_services();
    } else if (phase_ == Phase::down) {
        // By now the connections have closed, and the log has all its lines.
        node_.kill(node_.logger());
        node_.set_logger(Address::none);
        boot([this] { node_.reply(Address::none, case_); });
    } else {
        return false;
    }
    return true;
}

// All are killed before any ends, so that none hears of another's end.
void GameProcess::kill_services() {
    node_.log(Address::none,
              phase_ == Phase::crashing ? "test.crash: the game is killed" : "test.restart: the game has stopped");
    std::vector<Address> services;
    node_.registry().for_each([&](const ServiceSlot& slot) {
        const Address address = slot.address();
        if (address != case_.address && address != node_.logger() && slot.kind() != "skyloom.network") {
            services.push_back(address);
        }
    });
    for (const Address address : services) node_.kill(address);
    // A killed process logs nothing, not even the failures of the requests that it held.
    const Address log = node_.logger();
    const Address deaf_log = node_.launch(std::make_unique<DeafLog>(), "skyloom.deaf_log");
    node_.set_logger(deaf_log);
    hooks_.reset();
    executor_.end_killed_services();
    node_.set_logger(log);
    node_.kill(deaf_log);
    node_.reset(config_);
    phase_ = Phase::down;
}

}  // namespace skyloom
