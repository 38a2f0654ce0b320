#include <gmock/gmock.h>

#include <random>
#include <thread>

#include "framework/core/actor/names.h"
#include "framework/core/scheduler/flush_scope.h"
#include "framework/core/scheduler/wake_batch.h"
#include "framework/core/text/error.h"
#include "tests/support/test_node.h"

namespace skyloom::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

void hold_until(const std::atomic<bool>& released) {
    while (!released) std::this_thread::sleep_for(Milliseconds(1));
}

/// Two services that keep one message going between them.
void start_chatter(ThreadedNode& test) {
    const auto bounce = [](Service& self, MessagePtr& message) { self.send(message->source, MessageType::lua, 0, {}); };
    test.tell(test.add("ping", bounce), {}, {test.add("pong", bounce), 0});
}

TEST(Scheduler, AServiceMessagedByALongHandlerIsTakenByAnotherWorker) {
    for (const bool other_worker_is_busy : {false, true}) {
        std::atomic<bool> reached = false;
        ThreadedNode test({{"thread", "2"}});
        if (other_worker_is_busy) start_chatter(test);
        const Address next = test.add("next", [&](Service&, MessagePtr&) { reached = true; });
        test.tell(test.add("long", [&](Service& self, MessagePtr&) {
            self.send(next, MessageType::lua, 0, {});
            hold_until(reached);
        }));
        EXPECT_TRUE(test.eventually([&] { return reached.load(); }));
        reached = true;
    }
}

TEST(Scheduler, AChattyPairLeavesRoomForMessagesAndTimersOnTheOnlyWorker) {
    std::atomic<int> ticks = 0;
    ThreadedNode test({{"thread", "1"}});
    start_chatter(test);
    test.tell(test.add("bystander", [&](Service& self, MessagePtr&) { self.set_timer(Milliseconds(1), ++ticks); }));
    EXPECT_TRUE(test.eventually([&] { return ticks > 20; }));
}

TEST(Scheduler, EveryWorkerIsUsedWhenThereIsWorkForAll) {
    constexpr int workers = 8;
    std::atomic<int> running = 0;
    std::atomic<bool> all_run = false;
    ThreadedNode test({{"thread", std::to_string(workers)}});
    test.tell(test.add("sender", [&](Service&, MessagePtr&) {
        for (int i = 0; i < workers; ++i) {
            test.tell(test.add("holder", [&](Service&, MessagePtr&) {
                if (++running == workers) all_run = true;
                hold_until(all_run);
            }));
        }
    }));
    EXPECT_TRUE(test.eventually([&] { return all_run.load(); }));
    all_run = true;
}

TEST(Scheduler, AWorkerOnItsWayToSleepMissesNoMessage) {
    std::atomic<int> handled = 0;
    ThreadedNode test({{"thread", "3"}});
    const Address counter = test.add("counter", [&](Service&, MessagePtr&) {
        ++handled;
        handled.notify_one();
    });
    for (int sent = 0; sent < 5000; ++sent) {
        test.tell(counter);
        handled.wait(sent);
    }
    EXPECT_EQ(handled, 5000);
}

/// A worker flushes at the end of each turn.
struct TurnEnd final : Flushable {
    void flush() noexcept override { handled_in_turn = handled; }

    int handled = 0;
    std::atomic<int> handled_in_turn = 0;
};

TEST(Scheduler, AWeightSetsHowManyMessagesATurnTakes) {
    for (const auto& [weights, first_turn] : {std::pair("-1", 1), std::pair("0", 64), std::pair("2", 16)}) {
        const auto end = std::make_shared<TurnEnd>();
        ThreadedNode test({{"thread", "1"}, {"weights", weights}});
        const Address flooded = test.add("flooded", [&](Service& self, MessagePtr& message) {
            if (message->bytes() == "begin") {
                for (int i = 0; i < 64; ++i) self.send(self.address(), MessageType::lua, 0, {});
            } else if (++end->handled == 1) {
                end->flush_soon();
            }
        });
        test.tell(flooded, "begin");
        ASSERT_TRUE(test.eventually([&] { return end->handled_in_turn > 0; }));
        EXPECT_EQ(end->handled_in_turn, first_turn) << weights;
    }
}

TEST(Scheduler, BadSettingsAreRefusedByName) {
    for (const auto& setting : {std::pair("thread", "0"), std::pair("thread", "many"), std::pair("weights", "1, x"),
                                std::pair("weights", "-2"), std::pair("profile", "yes")}) {
        EXPECT_THAT(
            [&] {
                ThreadedNode({{setting.first, setting.second}});
            },
            ThrowsMessage<Error>(HasSubstr(setting.first)));
    }
}

/// Requests go to services that others are starting, naming and killing meanwhile.
class Churn {
public:
    static constexpr int drivers = 12;
    static constexpr int calls = 1500;

    explicit Churn(const char* weights) : test({{"thread", "16"}, {"weights", weights}}) {
        for (auto& place : crowd_) place = born();
        const WakeBatch batch(test.executor);
        for (int i = 0; i < drivers; ++i) test.tell(test.add("driver", driver(i)));
    }

    std::atomic<int> finished = 0;
    std::atomic<int> answered = 0;
    std::atomic<int> failed = 0;

private:
    Address born() {
        // The unguarded map shows, to the thread sanitizer too, that a service runs on one worker at a time.
        return test.add("mortal", [last = std::map<Address, Session>()](Service& self, MessagePtr& message) mutable {
            if (message->type != MessageType::lua) return;
            EXPECT_LT(std::exchange(last[message->source], message->session), message->session);
            self.set_timer(Milliseconds(message->session % 3), 1);
            self.node().names().add(".favourite", self.address());
            self.reply(message->caller());
            if (message->session % 50 == 0) self.exit();
        });
    }

    FunctionService::Handler driver(int seed) {
        return [this, random = std::mt19937(seed), session = 0](Service& self, MessagePtr& message) mutable {
            EXPECT_EQ(message->session, session);
            ++(message->type == MessageType::error ? failed : answered);
            if (++session > calls) {
                ++finished;
                return;
            }
            auto& place = crowd_.at(random() % crowd_.size());
            MessagePtr request = Message::copy(MessageType::lua, self.address(), session);
            if (random() % 8 == 0) self.node().names().post(".favourite", request);
            while (request && !self.node().post(place, request)) self.node().kill(place.exchange(born()));
            if (random() % 6 == 0) self.node().kill(place);
        };
    }

    std::array<std::atomic<Address>, 24> crowd_;

public:
    ThreadedNode test;
};

TEST(Scheduler, EachRequestIsAnsweredOrFailedOnceWhileServicesAreBornAndKilled) {
    for (const char* weights : {"0", "-1, 0, 1, 2"}) {
        Churn churn(weights);
        ASSERT_TRUE(churn.test.eventually([&] { return churn.finished == Churn::drivers; }));
        EXPECT_EQ(churn.answered + churn.failed, Churn::drivers * (Churn::calls + 1));
        EXPECT_GT(churn.failed, 0);
    }
}

}  // namespace
}  // namespace skyloom::testing
