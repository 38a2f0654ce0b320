// The first game on a stepped node: connections are in memory, and time moves only when a test lets it.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <deque>
#include <random>

#include "framework/core/actor/registry.h"
#include "framework/core/actor/service_slot.h"
#include "framework/core/scheduler/stepped_executor.h"
#include "framework/lua/loading/runtime.h"
#include "net/network.h"
#include "services/features.h"
#include "services/gateway/history.h"

namespace skyloom::gateway {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

/// A client on the game's TCP port.
struct Phone final : net::ConnectionHandler {
    void on_frame(net::Connection& /*connection*/, const net::Frame& frame) override {
        heard.emplace_back(frame.bytes);
    }

    void on_close(net::Connection& /*connection*/, std::string_view /*error*/) override { line.reset(); }

    std::shared_ptr<net::Connection> line;
    std::deque<std::string> heard;
};

std::string string_field(const std::string& json, std::string_view name) {
    const std::size_t start = json.find('"', json.find(':', json.find(name))) + 1;
    return json.substr(start, json.find('"', start) - start);
}

class SteppedGame : public testing::Test {
protected:
    SteppedGame() {
        node.launch("snlua", "bootstrap");
        executor.settle();
    }

    void TearDown() override { node.close(); }

    std::shared_ptr<Phone> connect() {
        auto phone = std::make_shared<Phone>();
        network.connect("127.0.0.1", 2, {}, [phone](const auto& connection, std::string_view error) {
            ASSERT_TRUE(connection) << error;
            phone->line = connection;
            connection->set_handler(phone);
            connection->set_framing(net::Framing::length4, 1 << 20);
            connection->resume();
        });
        executor.settle();
        return phone;
    }

    /// Gives all that the phone then hears, a message a line.
    std::string ask(Phone& phone, std::string_view request) {
        if (!phone.line) return "no connection";
        phone.line->send({request});
        executor.settle();
        std::string heard;
        for (; !phone.heard.empty(); phone.heard.pop_front()) heard += phone.heard.front() + '\n';
        return heard;
    }

    std::shared_ptr<Phone> guest() {
        auto phone = connect();
        const std::string reply = ask(*phone, R"({"id": 1, "cmd": "sys.guest"})");
        EXPECT_THAT(reply, HasSubstr(R"("ok":true)"));
        resume = fmt::format(R"({{"id": 90, "cmd": "sys.resume", "args": {{"token": "{}", "session": "{}"}}}})",
                             string_field(reply, "token"), string_field(reply, "session"));
        return phone;
    }

    void drop_for(Phone& phone, Nanoseconds time) {
        ASSERT_TRUE(phone.line);
        phone.line->abort("a tunnel");
        executor.run_for(time);
    }

    void kill_agent() {
        Address agent = Address::none;
        node.registry().for_each([&](ServiceSlot& slot) {
            if (slot.label() == "snlua player") agent = slot.address();
        });
        ASSERT_TRUE(node.kill(agent));
        executor.run_for(1100ms);  // The longest wait before an agent is started again is a second.
    }

    VirtualClock clock{WallTime(1000s)};
    SteppedExecutor executor{clock};
    Node node{{.values = {{"database", ":memory:"}, {"port", "1"}, {"port2", "2"}},
               .folder = SKYLOOM_HOME "/tests/services/first_game"},
              clock,
              executor};
    Features features{node, SKYLOOM_HOME, net::Network::Kind::memory};
    net::Network& network = features.network();
    /// The request with which the last guest comes back.
    std::string resume;
};

TEST_F(SteppedGame, AGuestPlaysWhileNoTimePasses) {
    const auto phone = guest();
    EXPECT_EQ(ask(*phone, R"({"id": 2, "cmd": "dig"})"), "{\"id\":2,\"ok\":true,\"result\":{\"gold\":1}}\n");
    EXPECT_THAT(ask(*phone, R"({"id": 3, "cmd": "say", "args": {"text": "hi"}})"),
                testing::MatchesRegex(R"(\{"seq":1,"push":"chat",.*"result":\{"lines":1\}\}.)"));
    EXPECT_THAT(ask(*phone, R"({"id": 4, "cmd": "sys.ping"})"), HasSubstr(R"({"time":1000000})"));
}

TEST_F(SteppedGame, ALoginOutlivesEachConnectionByThirtySeconds) {
    auto phone = guest();
    ask(*phone, R"({"id": 2, "cmd": "dig"})");
    for (int drops = 0; drops < 3; ++drops) {
        drop_for(*phone, 29990ms);
        phone = connect();
        ASSERT_THAT(ask(*phone, resume), HasSubstr(R"("replayed":true)"));
    }
    drop_for(*phone, 30010ms);
    phone = connect();
    EXPECT_THAT(ask(*phone, resume), HasSubstr(R"("replayed":false)"));
    EXPECT_THAT(ask(*phone, R"({"id": 91, "cmd": "look"})"), HasSubstr(R"("gold":1)"));
}

TEST_F(SteppedGame, AChangeSurvivesItsAgentAfterFiveSeconds) {
    auto phone = guest();
    for (int gold = 1; gold <= 10; ++gold) {
        executor.run_for(gold * 450ms);
        ASSERT_THAT(ask(*phone, R"({"id": 91, "cmd": "dig"})"), HasSubstr(fmt::format(R"("gold":{}}})", gold)));
        executor.run_for(5s);
        kill_agent();
        ASSERT_FALSE(phone->line);
        phone = connect();
        ASSERT_THAT(ask(*phone, resume), HasSubstr(R"("replayed":false)"));
    }
}

TEST_F(SteppedGame, AShutdownClosesClientsAndSucceeds) {
    const auto phone = guest();
    node.shut_down();
    executor.settle();
    EXPECT_EQ(node.exit_status(), 0);
    EXPECT_FALSE(phone->line);
}

TEST(ReplyHistory, KeepsTheLatestRepliesThatFit) {
    std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test must repeat
    constexpr Bound bound{128, 128 << 10};
    ReplyHistory history;
    std::vector<std::string> replies;
    std::int64_t acknowledged = -1;
    for (std::int64_t id = 0; id < 3000; ++id) {
        replies.emplace_back(random() % (id % 1000 < 500 ? 50 : 9000), static_cast<char>(id));
        history.add({id, id % 3 == 0, replies.back()}, bound);
        if (random() % 300 == 0) {
            acknowledged = std::max(acknowledged, id - static_cast<std::int64_t>(random() % 3));
            history.forget_through(acknowledged);
        }
        const std::int64_t asked = std::max<std::int64_t>(id - static_cast<std::int64_t>(random() % 140), 0);
        std::size_t bytes = 0;
        for (std::int64_t later = asked; later <= id; ++later) bytes += replies[later].size();
        const bool kept = asked > acknowledged && id - asked < 128 && bytes <= bound.bytes;
        const auto found = history.find(asked);
        ASSERT_EQ(found.has_value(), kept) << id;
        ASSERT_TRUE(!found || (found->bytes == replies[asked] && found->is_result == (asked % 3 == 0))) << id;
    }
}

}  // namespace
}  // namespace skyloom::gateway
