// TLS under a server, and its sessions alone.
#include "net/tls.h"

#include <gmock/gmock.h>
#include <openssl/ssl.h>

#include "framework/core/text/error.h"
#include "tests/support/net_rig.h"

namespace skyloom::net {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

class Tls : public WithFolder {
protected:
    /// Signs a new certificate for 127.0.0.1 with its own key, and has the server use it.
    fs::path renew(const std::string& name) {
        const std::string file = top / name;
        const std::string command = fmt::format(
            "openssl req -x509 -newkey ed25519 -noenc -subj /CN={0} -addext subjectAltName=IP:127.0.0.1 "
            "-out '{1}' -keyout '{1}.key' 2>/dev/null",
            name, file);
        EXPECT_EQ(std::system(command.c_str()), 0);
        context->set_certificate(file, file + ".key");
        return file;
    }

    std::shared_ptr<Peer> dial(Framing framing, const fs::path& trusted) {
        TlsContext trust;
        trust.trust(trusted);
        auto peer = rig.dial(framing);
        peer->connection->post([&] { peer->connection->start_tls(trust.connect("127.0.0.1")); });
        rig.executor.settle();
        return peer;
    }

    /// For a test that has to make a peer do what ours never does.
    static SSL* bare_client() {
        const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> settings(SSL_CTX_new(TLS_method()), SSL_CTX_free);
        SSL* ssl = SSL_new(settings.get());
        SSL_set_connect_state(ssl);
        return ssl;
    }

    static std::string take_all(SendQueue& queue) {
        std::string bytes;
        for (std::array<std::string_view, 1> room; !queue.empty(); queue.drop(room[0].size())) {
            bytes += queue.front(room)[0];
        }
        return bytes;
    }

    std::shared_ptr<TlsContext> context = std::make_shared<TlsContext>();
    InMemory rig;
};

TEST_F(Tls, ARenewedCertificateServesNewClientsAndDropsNobody) {
    const fs::path old = renew("old");
    rig.serve("tls", {.tls = context});
    const auto early = dial(Framing::length4, old);
    const fs::path fresh = renew("fresh");
    EXPECT_THROW(context->set_certificate(fresh, old.string() + ".key"), Error);
    EXPECT_THAT(dial(Framing::length4, old)->error, HasSubstr("certificate is refused"));
    const std::string data(700000, 'x');
    for (const auto& client : {early, dial(Framing::length4, fresh)}) {
        client->connection->send({data});
        rig.executor.settle();
        EXPECT_TRUE(client->bytes() == "<" + data + ">");
    }
}

TEST_F(Tls, AWebSocketUpgradesOverItAndASilentClientIsTimedOut) {
    const fs::path certificate = renew("only");
    rig.serve("wss", {.tls = context});
    const auto client = dial(Framing::none, certificate);
    client->connection->write(std::string(upgrade) + std::string("\x81\x82\0\0\0\0hi", 8));
    EXPECT_TRUE(rig.receives(*client, "<hi>"));
    EXPECT_TRUE(rig.closes(*rig.dial()));
    EXPECT_FALSE(client->closed);
}

TEST_F(Tls, ChangesOfKeyCountTowardTheRateOfInput) {
    renew("only");
    rig.serve("tls",
              {.framing = Framing::none, .limits = {.input = {std::chrono::microseconds(10), 5000}}, .tls = context});
    const auto client = rig.dial();
    SSL* ssl = bare_client();
    client->connection->post([&] { client->connection->start_tls(std::make_unique<TlsSession>(ssl)); });
    rig.executor.settle();
    const Nanoseconds start = rig.node.clock().now();
    for (int count = 0; count < 200; ++count) {
        ASSERT_EQ(SSL_key_update(ssl, SSL_KEY_UPDATE_REQUESTED) + SSL_do_handshake(ssl), 2);
    }
    for (const std::string word : {"one", "two"}) {
        client->connection->write(word);
        ASSERT_TRUE(rig.receives(*client, word + ">"));
    }
    EXPECT_GT(rig.node.clock().now() - start, Milliseconds(1900));
}

TEST_F(Tls, AWriteWaitsForTheRestOfATicketAndAnIdleSessionHoldsNoLargeBuffer) {
    renew("only");
    SSL* ssl = bare_client();
    // A padded ticket then takes several records.
    SSL_set_tlsext_max_fragment_length(ssl, TLSEXT_max_fragment_length_512);
    TlsSession client(ssl);
    const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> settings(SSL_CTX_new(TLS_method()), SSL_CTX_free);
    SSL_CTX_use_certificate_chain_file(settings.get(), (top / "only").c_str());
    SSL_CTX_use_PrivateKey_file(settings.get(), (top / "only.key").c_str(), SSL_FILETYPE_PEM);
    const auto pad_ticket = [](SSL* own, void*) {
        const std::string padding(2000, 'x');
        return SSL_SESSION_set1_ticket_appdata(SSL_get_session(own), padding.data(), padding.size());
    };
    SSL_CTX_set_session_ticket_cb(settings.get(), pad_ticket, nullptr, nullptr);
    SSL* server_ssl = SSL_new(settings.get());
    SSL_set_accept_state(server_ssl);
    TlsSession server(server_ssl);

    std::string plain;
    SendQueue wire;
    for (TlsSession* side : {&client, &server, &client, &server}) side->receive(take_all(wire), plain, wire);
    const std::string tickets = take_all(wire);
    client.receive(tickets.substr(0, 600), plain, wire);
    ASSERT_TRUE(client.established() && SSL_in_init(ssl) == 1);
    const std::string data(60000, 'x');
    client.outgoing().append(data);
    EXPECT_TRUE(client.encrypt(wire));
    client.receive(tickets.substr(600), plain, wire);
    EXPECT_TRUE(client.encrypt(wire));
    server.receive(take_all(wire), plain, wire);
    EXPECT_TRUE(plain == data);
    for (BIO* idle : {SSL_get_wbio(ssl), SSL_get_rbio(server_ssl)}) {
        BUF_MEM* room = nullptr;
        BIO_get_mem_ptr(idle, &room);
        EXPECT_LT(room->max, 4096);
    }
}

}  // namespace
}  // namespace skyloom::net
