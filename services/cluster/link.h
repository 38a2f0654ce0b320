#pragma once

#include <memory>
#include <string>
#include <vector>

#include "framework/core/actor/address.h"

namespace skyloom {
class Node;
}

namespace skyloom::cluster {

/// An empty string leaves its feature unused.
struct LinkOptions {
    std::string name, user, password, token;
    bool secure = false;
    /// Files.
    std::string credentials, authority, certificate, key;

    /// What comes for `packet_subject` goes to `bus` as a `text` message. What comes for the others goes to `keeper`
    /// as the "lua" message ("heard", subject, bytes), with no bytes if it says that nobody has heard a request.
    /// The keeper also gets ("complaint", text) for what NATS refuses or drops, and ("disconnected", cause, attempt).
    std::string packet_subject;
    std::vector<std::string> keeper_subjects;
    Address bus = Address::none;
    Address keeper = Address::none;
};

struct Publication {
    std::string subject, bytes, reply_to;
    /// JetStream stores it only if the subject's last message has this sequence number, and no message has that id.
    std::string expected_revision, id;
};

struct ConnectAttempt {
    /// Comes back with the news that this connection has closed.
    std::string label;
    /// A host and a port.
    std::string server;
    /// What the server's certificate must name, if not that host.
    std::string tls_name;
};

/// A connection to NATS. Its work is done in order, on a thread of its own. Any thread.
class Link {
public:
    virtual ~Link() = default;

    /// Drops the connection, if there is one, and makes another. Replies with nothing, or with why it could not.
    virtual void connect(ConnectAttempt attempt, Caller caller) = 0;
    /// The most bytes that the server takes in one message.
    virtual std::size_t max_payload() const = 0;
    /// Without a connection it is dropped, and never sent later.
    virtual void publish(Publication publication) = 0;
};

std::unique_ptr<Link> make_nats_link(Node& node, LinkOptions options);

}  // namespace skyloom::cluster
