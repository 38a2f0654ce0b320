#include "framework/core/actor/node.h"

#include <gmock/gmock.h>

#include <random>
#include <set>

#include "framework/core/actor/names.h"
#include "framework/core/actor/packed.h"
#include "framework/core/actor/registry.h"
#include "framework/core/actor/session_table.h"
#include "framework/core/scheduler/flush_scope.h"
#include "framework/core/text/error.h"
#include "tests/support/test_node.h"

namespace skyloom::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class NodeTest : public ::testing::Test, public SteppedNode {
protected:
    ~NodeTest() override { node.close(); }

    Address echo() {
        return add("echo", [](Service& self, MessagePtr& message) { self.reply(message->caller(), message->bytes()); });
    }

    std::vector<std::string> heard;
    Address listener = add("listener", [this](Service&, MessagePtr& message) {
        const bool failed = message->type == MessageType::error;
        heard.push_back(fmt::format("{} {}{}", message->session, failed ? "failed: " : "", message->bytes()));
    });
};

TEST_F(NodeTest, AKeptMessageIsForwardedWithoutACopyAndAnsweredByItsNewReceiver) {
    const char* seen = nullptr;
    const Address target = add("target", [&](Service& self, MessagePtr& message) {
        EXPECT_EQ(message->data(), seen);
        self.reply(message->caller(), message->bytes());
    });
    MessagePtr kept;
    const Address proxy = add("proxy", [&](Service& self, MessagePtr& message) {
        if (kept) {
            self.node().post(target, kept);
        } else {
            seen = message->data();
            kept = std::move(message);
        }
    });
    tell(proxy, "parcel", {listener, 7});
    tell(proxy);
    executor.settle();
    EXPECT_THAT(heard, ElementsAre("7 parcel"));
}

TEST_F(NodeTest, AnExceptionFailsTheCallerAndTheServiceGoesOn) {
    const Address moody = add("moody", [](Service& self, MessagePtr& message) {
        if (message->bytes() == "bad") throw Error("no thanks");
        self.reply(message->caller(), "fine");
    });
    tell(moody, "bad", {listener, 1});
    tell(moody, "good", {listener, 2});
    executor.settle();
    EXPECT_THAT(heard, ElementsAre("1 failed: no thanks", "2 fine"));
    EXPECT_THAT(log(), HasSubstr("moody: no thanks"));
}

TEST_F(NodeTest, KillFailsWaitingRequestsButNotAClientsPackets) {
    const Address victim = echo();
    tell(victim, "request", {listener, 1});
    node.post(victim, Message::copy(MessageType::client, listener, 2, "its session is a connection"));
    EXPECT_TRUE(node.kill(victim));
    EXPECT_FALSE(tell(victim));
    EXPECT_FALSE(node.kill(victim));
    executor.settle();
    EXPECT_THAT(heard, ElementsAre("1 failed: the service has ended"));
}

TEST_F(NodeTest, TheAddressOfAnEndedServiceNeverReachesTheOneThatHasItsSlot) {
    std::vector<Address> ended;
    for (int i = 0; i < 1000; ++i) {
        ended.push_back(echo());
        node.kill(ended.back());
        executor.settle();
    }
    for (int i = 0; i < 1000; ++i) echo();
    for (const Address address : ended) EXPECT_FALSE(tell(address));
}

TEST_F(NodeTest, VirtualTimeMovesOnlyWhenNoMessageOrJobIsLeft) {
    const auto jobs = executor.make_job_queue("jobs", 1);
    std::vector<std::pair<Session, Nanoseconds>> seen;
    tell(add("sleeper", [&](Service& self, MessagePtr& message) {
        seen.emplace_back(message->session, clock.now());
        if (message->session != 0) return;
        self.set_timer(24h, 4);
        self.set_timer(1ms, 2);
        self.set_timer(1ms, 3);
        EXPECT_TRUE(self.cancel_timer(self.set_timer(1ms, 99)));
        jobs->post([this, to = self.address()] { node.reply(Address::none, {to, 1}); });
    }));
    executor.run_for(48h);
    using Seen = std::pair<Session, Nanoseconds>;
    EXPECT_THAT(seen, ElementsAre(Seen(0, 0s), Seen(1, 0s), Seen(2, 1ms), Seen(3, 1ms), Seen(4, 24h)));
    EXPECT_EQ(clock.now(), 48h);
}

TEST_F(NodeTest, ATimerDoesNotOvertakeAMessageThatCameBeforeItWasDue) {
    std::vector<Session> order;
    const Address busy = add("busy", [&](Service& self, MessagePtr& message) {
        order.push_back(message->session);
        if (message->session != 0) return;
        self.set_timer(10ms, 1);
        self.set_timer(30ms, 3);
    });
    tell(busy);
    executor.settle();
    clock.advance_to(10ms);
    node.alarms().ring();
    node.reply(listener, {busy, 2});
    clock.advance_to(50ms);
    executor.run_for(1ms);
    EXPECT_THAT(order, ElementsAre(0, 1, 2, 3));
}

TEST_F(NodeTest, AMessageThatWaitsForANameIsLoggedOnceAndStillDelivered) {
    MessagePtr message = Message::copy(MessageType::lua, listener, 5, "early");
    EXPECT_EQ(node.names().post("WORLD", message), Address::none);
    executor.run_for(1s);
    EXPECT_THAT(log(), Not(HasSubstr("WORLD")));
    executor.run_for(5s);
    executor.run_for(5s);
    EXPECT_THAT(log(), HasSubstr("wait for the name \"WORLD\""));
    EXPECT_EQ(log().find("WORLD"), log().rfind("WORLD"));
    node.names().add("WORLD", echo());
    executor.settle();
    EXPECT_THAT(heard, ElementsAre("5 early"));
}

TEST_F(NodeTest, OverloadIsReportedPastAThousandAndAtEachDoubling) {
    const Address slow = add("sluggard", [](Service&, MessagePtr&) {});
    executor.settle();
    const auto flood = [&](int count) {
        for (int i = 0; i < count; ++i) tell(slow);
        for (int i = 0; i < 4; ++i) executor.step();
    };
    flood(1024);
    EXPECT_THAT(log(), Not(HasSubstr("overload")));
    flood(10);
    EXPECT_THAT(log(), HasSubstr("May overload, message queue length = 1030 (sluggard)"));
    const std::size_t reported = log().size();
    flood(900);
    EXPECT_EQ(log().size(), reported);
    flood(900);
    EXPECT_GT(log().size(), reported);
}

TEST_F(NodeTest, ShutdownGoesByStageAndWithinOneFromLastToFirst) {
    std::vector<std::string> order;
    const auto stopper = [&](ShutdownStage stage, const std::string& name) {
        node.stop_at(stage, add(name, [&order, name](Service& self, MessagePtr& message) {
                         order.push_back(name);
                         self.reply(message->caller());
                     }));
    };
    stopper(ShutdownStage::storage, "db");
    stopper(ShutdownStage::game, "world");
    stopper(ShutdownStage::game, "chat");
    stopper(ShutdownStage::listeners, "gate");
    node.shut_down();
    executor.settle();
    EXPECT_THAT(order, ElementsAre("gate", "chat", "world", "db"));
    EXPECT_EQ(node.exit_status(), 0);
}

TEST_F(NodeTest, AServiceThatNeverAnswersItsShutdownIsReportedAndTheRestStillStop) {
    node.stop_at(ShutdownStage::players, add("deaf", [](Service&, MessagePtr&) {}));
    node.stop_at(ShutdownStage::storage, echo());
    node.shut_down();
    executor.run_for(29s);
    EXPECT_EQ(node.exit_status(), std::nullopt);
    executor.run_for(2s);
    EXPECT_EQ(node.exit_status(), 1);
    EXPECT_THAT(log(), HasSubstr("shutdown_timeout"));
}

TEST_F(NodeTest, OutputIsFlushedOnceAfterTheTurnThatWroteIt) {
    struct Output : Flushable {
        void flush() noexcept override { ++flushes; }
        int flushes = 0;
    };
    const auto output = std::make_shared<Output>();
    tell(add("writer", [&](Service&, MessagePtr&) {
        for (int i = 0; i < 3; ++i) output->flush_soon();
        EXPECT_EQ(output->flushes, 0);
    }));
    executor.settle();
    EXPECT_EQ(output->flushes, 1);
}

TEST_F(NodeTest, TwoNodesShareNothing) {
    SteppedNode other({{"harbor", "2"}});
    node.names().add(".echo", echo());
    EXPECT_EQ(other.node.names().find(".echo"), Address::none);
    EXPECT_EQ(static_cast<std::uint32_t>(other.node.logger()) >> Registry::harbor_shift, 2);
    EXPECT_FALSE(other.tell(node.logger()));
}

TEST(SessionTable, WrapsWithoutGivingANumberThatStillWaits) {
    SessionTable<int> sessions(std::numeric_limits<Session>::max() - 3000);
    std::map<Session, int> waiting;
    std::mt19937 random(1);
    Session last = 0;
    for (int step = 0; step < 20000; ++step) {
        last = sessions.add(step);
        ASSERT_GT(last, 0);
        ASSERT_TRUE(waiting.emplace(last, step).second);
        if (random() % 8 != 0) {
            const auto ended = std::prev(waiting.upper_bound(last));
            sessions.remove(ended->first);
            waiting.erase(ended);
        }
        if (step % 500 == 0) sessions.shrink();
    }
    EXPECT_LT(last, 1000000);
    for (const auto& [session, value] : waiting) EXPECT_EQ(*sessions.find(session), value);
}

TEST(SessionTable, SkipsAWaitingSessionWhenItsNumberComesRoundAgain) {
    SessionTable<int> sessions;
    const Session old = sessions.add(1);
    // Each lap of the table passes the same place as a full lap of the numbers does.
    for (int i = 0; i < 100; ++i) EXPECT_NE(sessions.next() % sessions.capacity(), old % sessions.capacity());
    EXPECT_EQ(*sessions.find(old), 1);
    EXPECT_EQ(sessions.find(old + static_cast<Session>(sessions.capacity())), nullptr);
}

TEST(Packed, SkipPassesOverExactlyOneValue) {
    PackWriter table;
    table.begin_table(3).integer(1).nil().begin_table().end_table();
    table.begin_table().string("key").real(1).end_table().string(std::string(70000, 'x')).end_table();
    PackWriter all;
    all.raw(table.bytes()).integer(-5).string("end");
    PackReader reader(all.bytes());
    EXPECT_EQ(reader.skip(), table.bytes());
    EXPECT_EQ(reader.integer(), -5);
    EXPECT_THROW(reader.integer(), Error);
    EXPECT_THROW(PackReader(table.bytes().substr(0, 9)).skip(), Error);
}

}  // namespace
}  // namespace skyloom::testing
