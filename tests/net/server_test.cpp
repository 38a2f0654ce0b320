// Servers and connections: on real sockets, and in memory on a virtual clock.
#include "net/server.h"

#include <gmock/gmock.h>

#include <thread>

#include "framework/core/text/error.h"
#include "tests/support/net_rig.h"

namespace skyloom::net {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;

template <typename RigType>
class Connections : public ::testing::Test {};

using Rigs = ::testing::Types<OnSockets, InMemory>;
TYPED_TEST_SUITE(Connections, Rigs, );

TYPED_TEST(Connections, PiecesLeaveAsOneMessageAndBothEndsSeeAnOrderlyClose) {
    TypeParam rig;
    rig.serve("tcp");
    const auto client = rig.dial();
    client->connection->write({"\0\0\0\2hi\0\0\0\0", 10});
    EXPECT_TRUE(rig.receives(*client, {"\0\0\0\4<hi>\0\0\0\2<>", 14}));
    EXPECT_EQ(rig.served()->connection->peer().host(), "127.0.0.1");
    client->connection->close();
    EXPECT_FALSE(client->connection->write("late"));
    ASSERT_TRUE(rig.closes(*rig.served()) && rig.closes(*client));
    EXPECT_EQ(rig.served()->error + client->error, "");
    EXPECT_TRUE(rig.eventually([&] { return rig.server->connection_count() == 0; }));
}

TYPED_TEST(Connections, ABacklogArrivesAfterACloseWhileThePeerStillSends) {
    TypeParam rig;
    rig.serve("tcp", {.framing = Framing::none});
    const auto client = rig.dial(Framing::none, false);
    const std::string data(std::size_t{6} << 20, 'x');
    rig.served()->connection->write(data);
    rig.served()->connection->close();
    client->connection->write(data);
    client->connection->resume();
    ASSERT_TRUE(rig.closes(*client));
    EXPECT_EQ(client->bytes().size(), data.size());
}

TYPED_TEST(Connections, APeerThatDoesNotReadIsDroppedPastTheUnsentLimit) {
    TypeParam rig;
    rig.serve("tcp", {.limits = {.unsent = 100000}});
    const auto client = rig.dial(Framing::none, false);
    const std::string block(50000, 'x');
    for (int writes = 0; rig.served()->connection->send({block}); ++writes) ASSERT_LT(writes, 2000);
    ASSERT_TRUE(rig.closes(*rig.served()));
    EXPECT_THAT(rig.served()->error, HasSubstr("not reading"));
}

TYPED_TEST(Connections, AWebSocketKeepsFramesBehindTheUpgradeAndAnswersPingAndClose) {
    TypeParam rig;
    rig.serve("ws");
    const std::string frames("\x81\x82\0\0\0\0hi\x89\x81\0\0\0\0?\x88\x82\0\0\0\0\x0f\xa0", 23);
    const std::string got = rig.exchange(std::string(upgrade) + frames);
    EXPECT_THAT(got, StartsWith("HTTP/1.1 101"));
    EXPECT_THAT(got, EndsWith("\r\n\r\n\x81\x04<hi>\x8a\x01?\x88\x02\x0f\xa0"));
}

TYPED_TEST(Connections, AServerThatGoesClosesItsConnectionsAndItsPort) {
    TypeParam rig;
    rig.serve("ws");
    const auto client = rig.dial();
    client->connection->write(upgrade);
    ASSERT_TRUE(rig.receives(*client, "\r\n\r\n"));
    const auto pong = [&] { return client->connection->write({"\x89\x80\0\0\0\0", 6}); };
    ASSERT_TRUE(pong() && rig.receives(*client, {"\x8a\0", 2}));
    rig.server->stop_accepting();
    EXPECT_EQ(rig.dial(), nullptr);
    rig.server.reset();
    ASSERT_TRUE(rig.closes(*client));
    EXPECT_THAT(client->bytes(), EndsWith("\x88\x02\x03\xe9"));
}

TEST(Server, WritesFromSeveralThreadsStayWholeAndInOrder) {
    OnSockets rig;
    rig.serve("tcp");
    const auto client = rig.dial(Framing::length4);
    std::vector<std::jthread> writers;
    for (const std::string_view name : {"a", "b", "c"}) {
        writers.emplace_back([name, connection = rig.served()->connection] {
            const FlushScope turn;
            for (int i = 0; i < 5000; ++i) connection->send({name, fmt::format("{:04}", i)});
        });
    }
    ASSERT_TRUE(rig.eventually([&] { return client->bytes().size() == 75000; }));
    std::map<char, int> next;
    const std::string got = client->bytes();
    for (std::size_t at = 0; at < got.size(); at += 5) ASSERT_EQ(std::stoi(got.substr(at + 1, 4)), next[got[at]]++);
}

TEST(Server, ATaskThatALoopPostsToItselfIsNotOvertakenByAnotherThreads) {
    OnSockets rig;
    rig.serve("tcp");
    Loop& loop = rig.dial()->connection->loop();
    std::string order;
    std::atomic<int> done = 0;
    const auto note = [&](char name) {
        loop.post([&, name] {
            order += name;
            ++done;
        });
    };
    loop.post([&] {
        note('a');
        std::thread(note, 'b').join();
    });
    ASSERT_TRUE(rig.eventually([&] { return done == 2; }));
    EXPECT_EQ(order, "ab");
}

TEST(Server, ABadUrlOrABusyPortIsNamed) {
    OnSockets rig;
    rig.serve("tcp");
    const std::string busy = rig.server->endpoint().text();
    const std::map<std::string, std::string> complaints{{"ws://" + busy, busy + ": address already in use"},
                                                        {"http://127.0.0.1:0", "must start with ws://"},
                                                        {"ws://127.0.0.1", "a colon and a port"},
                                                        {"ws://example.com:80", "must be an IP address"},
                                                        {"wss://127.0.0.1:0", "needs a certificate"}};
    for (const auto& each : complaints) {
        EXPECT_THAT([&] { Server(rig.network, each.first, {}, {}); }, ThrowsMessage<Error>(HasSubstr(each.second)));
    }
}

TEST(Server, ReadingPausesWhileReceiptsAreOutAndOnlyForThatConnection) {
    InMemory rig;
    std::vector<MessagePtr> kept;
    const Address keeper =
        rig.add("keeper", [&](Service&, MessagePtr& message) { kept.push_back(std::move(message)); });
    rig.serve("tcp", {.limits = {.credit = 5000}}, [&](Connection& connection, const Frame& frame) {
        connection.deliver(keeper, Message::copy(MessageType::client, Address::none, 0, frame.bytes));
    });
    const auto flooder = rig.dial(Framing::length4);
    for (int i = 0; i < 100; ++i) flooder->connection->send({std::to_string(i)});
    flooder->connection->close();
    rig.executor.settle();
    EXPECT_EQ(kept.size(), 10);
    rig.dial(Framing::length4)->connection->send({"other"});
    rig.executor.settle();
    EXPECT_EQ(kept.back()->bytes(), "other");
    kept.pop_back();

    for (int next = 0; next < 100; rig.executor.settle()) {
        ASSERT_FALSE(kept.empty());
        for (const MessagePtr& message : std::exchange(kept, {})) ASSERT_EQ(message->bytes(), std::to_string(next++));
    }
    EXPECT_TRUE(rig.served()->closed);
}

TEST(Server, AMessagePastTheLimitOrAThrowingHandlerEndsOnlyItsConnection) {
    InMemory rig;
    rig.serve("tcp", {.max_message = 4}, [](Connection& connection, const Frame& frame) {
        if (frame.bytes == "bad") throw Error("no such move");
        echo(connection, frame);
    });
    for (const std::string_view message : {"12345", "bad"}) rig.dial(Framing::length4)->connection->send({message});
    ASSERT_TRUE(rig.closes(*rig.served(0)) && rig.closes(*rig.served(1)));
    EXPECT_THAT(rig.served(0)->error, HasSubstr("size limit"));
    EXPECT_EQ(rig.served(1)->error, "no such move");
    const auto client = rig.dial(Framing::length4);
    client->connection->send({"1234"});
    EXPECT_TRUE(rig.receives(*client, "<1234>"));
}

TEST(Server, OnlyAnUnfinishedHandshakeIsTimedOut) {
    InMemory rig;
    rig.serve("ws", {.handshake_timeout = std::chrono::seconds(5)});
    const auto slow = rig.dial();
    const auto quick = rig.dial();
    quick->connection->write(upgrade);
    rig.executor.run_for(std::chrono::seconds(4));
    slow->connection->write(upgrade.substr(0, 30));
    rig.executor.settle();
    EXPECT_FALSE(slow->closed);
    rig.executor.run_for(std::chrono::seconds(2));
    EXPECT_TRUE(slow->closed);
    EXPECT_FALSE(quick->closed);
}

TEST(Server, TheLastDeadlineSetCountsWhetherItIsLaterOrSooner) {
    InMemory rig;
    rig.serve("tcp");
    const auto client = rig.dial();
    Connection& connection = *rig.served()->connection;
    for (int round = 0; round < 20; ++round) {
        connection.set_deadline(std::chrono::seconds(60), "renewed");
        rig.executor.run_for(std::chrono::seconds(50));
    }
    connection.set_deadline(Milliseconds(300), "shortened");
    rig.executor.run_for(Milliseconds(290));
    EXPECT_TRUE(connection.is_open());
    rig.executor.run_for(Milliseconds(20));
    EXPECT_EQ(rig.served()->error, "shortened");
}

TEST(Server, AClosingConnectionGivesUpOnAPeerThatTakesNothing) {
    InMemory rig;
    rig.serve("tcp");
    const auto client = rig.dial(Framing::none, false);
    rig.served()->connection->write(std::string(std::size_t{1} << 20, 'x'));
    rig.served()->connection->close();
    rig.executor.run_for(std::chrono::seconds(25));
    EXPECT_EQ(rig.server->connection_count(), 1);
    rig.executor.run_for(std::chrono::seconds(10));
    EXPECT_EQ(rig.server->connection_count(), 0);
}

TEST(Server, AClosingConnectionWaitsForItsPeerOnlyAfterARecentWrite) {
    InMemory rig;
    rig.serve("tcp");
    const auto early = rig.dial(Framing::none, false);
    const auto late = rig.dial(Framing::none, false);
    rig.served(0)->connection->write("early");
    rig.executor.run_for(std::chrono::seconds(3));
    rig.served(1)->connection->write("late");
    for (const std::size_t index : {0, 1}) rig.served(index)->connection->close();
    rig.executor.run_for(std::chrono::seconds(1));
    EXPECT_EQ(rig.server->connection_count(), 1);
    rig.executor.run_for(std::chrono::milliseconds(1500));
    EXPECT_EQ(rig.server->connection_count(), 0);
}

TEST(Server, ConnectionsPastALimitAreTurnedAwayUntilOneLeaves) {
    for (const auto& quota : {std::make_shared<ConnectionQuota>(1, 9), std::make_shared<ConnectionQuota>(9, 1)}) {
        InMemory rig;
        rig.serve("tcp", {.quota = quota});
        const auto first = rig.dial();
        EXPECT_TRUE(rig.closes(*rig.dial()) && rig.logs("limit of 1 connections"));
        first->connection->close();
        rig.executor.settle();
        const auto later = rig.dial(Framing::length4);
        later->connection->send({"in"});
        EXPECT_TRUE(rig.receives(*later, "<in>"));
    }
}

TEST(Server, WhateverArrivesCountsTowardTheRateOfInput) {
    const auto milliseconds_for = [](std::string_view first, std::string_view each, std::string_view last) {
        InMemory rig;
        rig.serve("ws", {.limits = {.input = {std::chrono::microseconds(10), 1000}},
                         .http = [](const HttpRequest&, const HttpResponder& respond) { respond({}); }});
        const auto client = rig.dial();
        const Nanoseconds start = rig.node.clock().now();
        client->connection->write(first);
        for (int count = 0; count < 200; ++count) client->connection->write(each);
        client->connection->write(last);
        EXPECT_TRUE(rig.receives(*client, "<hi>"));
        return (rig.node.clock().now() - start) / Milliseconds(1);
    };
    const std::string hello("\x81\x82\0\0\0\0hi", 8);
    EXPECT_LT(milliseconds_for(upgrade, hello, hello), 100);
    EXPECT_GT(milliseconds_for(upgrade, {"\x89\x80\0\0\0\0", 6}, hello), 1900) << "pings";
    EXPECT_GT(milliseconds_for(upgrade, {"\x8a\x80\0\0\0\0", 6}, hello), 1900) << "pongs";
    EXPECT_GT(milliseconds_for("", "GET / HTTP/1.1\r\nHost: a\r\n\r\n", std::string(upgrade) + hello), 1900)
        << "requests";
    std::string empty_fragments;
    while (empty_fragments.size() < 1200) empty_fragments.append("\0\x80\0\0\0\0", 6);
    const std::string opening = std::string(upgrade).append("\x01\x80\0\0\0\0", 6);
    EXPECT_GT(milliseconds_for(opening, empty_fragments, {"\x80\x82\0\0\0\0hi", 8}), 1900) << "fragments";
}

TEST(Server, AConnectionThatTheSystemCannotWatchEnds) {
    struct Unwatchable final : Transport {
        Transfer read(std::span<char> /*room*/) override { return {}; }
        Transfer write(std::span<const std::string_view> /*pieces*/) override { return {}; }
        int watch(Watcher& /*watcher*/, Readiness /*wanted*/) override { return ENOSPC; }
        void end_output() override {}
        std::size_t in_flight() const override { return 0; }
    };
    InMemory rig;
    rig.serve("tcp");
    const auto connection = rig.network.adopt({std::make_unique<Unwatchable>(), &rig.dial()->connection->loop()}, {});
    const auto peer = std::make_shared<Peer>(connection);
    connection->set_handler(peer);
    ASSERT_TRUE(rig.closes(*peer));
    EXPECT_THAT(peer->error, HasSubstr("No space left"));
}

TEST(Server, ARefusedUpgradeAndAPlainRequestGetHttpErrors) {
    InMemory rig;
    rig.serve("ws");
    EXPECT_THAT(rig.get("/"), StartsWith("HTTP/1.1 426"));
    EXPECT_THAT(rig.exchange(std::string(upgrade).insert(upgrade.find("Host"), "Origin: b\r\n")),
                StartsWith("HTTP/1.1 403"));
}

TEST(Server, ARouteGetsTheBodyAndCannotSplitItsResponse) {
    InMemory rig;
    rig.serve("ws", {.http = [](const HttpRequest& request, const HttpResponder& respond) {
                  respond({.headers = {{"X-Echo", request.body}}, .body = "paid"});
              }});
    const auto client = rig.dial();
    client->connection->write("POST /pay HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\nExpect: 100-continue\r\n\r\n");
    ASSERT_TRUE(rig.receives(*client, "100 Continue\r\n\r\n"));
    client->connection->write("42");
    ASSERT_TRUE(rig.receives(*client, "paid"));
    EXPECT_THAT(client->bytes(), HasSubstr("X-Echo: 42\r\n"));
    EXPECT_THAT(rig.exchange("POST / HTTP/1.0\r\nContent-Length: 6\r\n\r\n\r\nA: b"), StartsWith("HTTP/1.1 500"));
}

}  // namespace
}  // namespace skyloom::net
