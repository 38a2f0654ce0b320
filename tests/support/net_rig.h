// A server with its clients, for tests: on real sockets, or in memory on a virtual clock.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>

#include "net/network.h"
#include "net/server.h"
#include "tests/support/test_node.h"

namespace skyloom::net {

inline constexpr std::string_view upgrade =
    "GET /play HTTP/1.1\r\nHost: a\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
    "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n";

/// One end of a connection, which keeps what it is told. Any thread.
class Peer final : public ConnectionHandler {
public:
    using Reaction = std::function<void(Connection&, const Frame&)>;

    explicit Peer(std::shared_ptr<Connection> own, Reaction reaction = {})
        : connection(std::move(own)), reaction_(std::move(reaction)) {}

    void on_frame(Connection& from, const Frame& frame) override {
        if (reaction_) return reaction_(from, frame);
        const std::lock_guard lock(mutex_);
        bytes_ += frame.bytes;
    }

    void on_close(Connection& /*connection*/, std::string_view why) override {
        error = why;
        closed = true;
    }

    std::string bytes() {
        const std::lock_guard lock(mutex_);
        return bytes_;
    }

    const std::shared_ptr<Connection> connection;
    /// Read it once `closed` is set.
    std::string error;
    std::atomic<bool> closed = false;

private:
    Reaction reaction_;
    std::mutex mutex_;
    std::string bytes_;
};

inline void echo(Connection& connection, const Frame& frame) { connection.send({"<", frame.bytes, ">"}, frame.kind); }

template <typename TestNode, Network::Kind kind>
struct Rig : TestNode {
    Rig() : TestNode({{"socket_thread", "2"}, {"thread", "2"}}) {}
    Rig(const Rig&) = delete;
    Rig& operator=(const Rig&) = delete;

    ~Rig() {
        server.reset();
        this->node.close();
    }

    void serve(std::string_view scheme, ServerOptions options = {}, const Peer::Reaction& reaction = echo) {
        const auto accept = [this, reaction](const std::shared_ptr<Connection>& connection,
                                             const HttpRequest* request) {
            const std::lock_guard lock(accepted_mutex);
            if (request != nullptr && find_header(request->headers, "origin")) return std::shared_ptr<Peer>();
            return accepted.emplace_back(std::make_shared<Peer>(connection, reaction));
        };
        server.emplace(network, fmt::format("{}://127.0.0.1:0", scheme), std::move(options), accept);
    }

    std::shared_ptr<Peer> dial(Framing framing = Framing::none, bool reads = true) {
        std::shared_ptr<Peer> peer;
        std::atomic<bool> done = false;
        network.connect("127.0.0.1", server->endpoint().port(), {.unsent = SIZE_MAX},
                        [&](const auto& connection, auto) {
                            if (connection) {
                                peer = std::make_shared<Peer>(connection);
                                connection->set_handler(peer);
                                connection->set_framing(framing, SIZE_MAX);
                                if (reads) connection->resume();
                            }
                            done = true;
                        });
        EXPECT_TRUE(this->eventually([&] { return done.load(); }));
        return peer;
    }

    std::shared_ptr<Peer> served(std::size_t index = 0) {
        EXPECT_TRUE(this->eventually([&] {
            const std::lock_guard lock(accepted_mutex);
            return accepted.size() > index;
        }));
        const std::lock_guard lock(accepted_mutex);
        return accepted.at(index);
    }

    bool receives(Peer& peer, std::string_view end) {
        return this->eventually([&] { return peer.bytes().ends_with(end); });
    }

    bool closes(Peer& peer) {
        return this->eventually([&] { return peer.closed.load(); });
    }

    /// All that a client gets for `request` before the server closes.
    std::string exchange(std::string_view request) {
        const auto client = dial();
        client->connection->write(request);
        EXPECT_TRUE(closes(*client));
        return client->bytes();
    }

    std::string get(std::string_view target, std::string_view headers = {}) {
        return exchange(fmt::format("GET {} HTTP/1.1\r\nHost: a\r\n{}Connection: close\r\n\r\n", target, headers));
    }

    Network network{this->node, kind};
    std::mutex accepted_mutex;
    std::vector<std::shared_ptr<Peer>> accepted;
    std::optional<Server> server;
};

using OnSockets = Rig<skyloom::testing::ThreadedNode, Network::Kind::system>;
using InMemory = Rig<skyloom::testing::SteppedNode, Network::Kind::memory>;

class WithFolder : public ::testing::Test {
protected:
    void SetUp() override {
        std::string name = std::filesystem::temp_directory_path() / "skyloom-XXXXXX";
        ASSERT_NE(mkdtemp(name.data()), nullptr);
        top = name;
    }

    void TearDown() override { std::filesystem::remove_all(top); }

    std::filesystem::path top;
};

}  // namespace skyloom::net
