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
struct TransportOptions {
    std::string name, user, password, token;
    bool secure = false;
    /// Files.
    std::string credentials, authority, certificate, key;

    /// Messages on `packet_subject` go to `bus` as `text`. Those on the other subjects go to `owner`, the cluster
    /// service, as ("message", subject, bytes), with no bytes if a request had no responders. It also gets
    /// ("nats_error", text) for what NATS refuses or drops, and ("disconnected", cause, label).
    std::string packet_subject;
    std::vector<std::string> control_subjects;
    Address bus = Address::none;
    Address owner = Address::none;
};

struct Publication {
    std::string subject, bytes, reply_to;
    /// JetStream stores it only if the subject's last message has this sequence number, and no message has that id.
    std::string expected_revision, id;
};

struct ConnectAttempt {
    /// Comes back in the "disconnected" message.
    std::string label;
    /// A host and a port.
    std::string server;
    /// What the server's certificate must name, if not that host.
    std::string tls_name;
};

/// A connection to NATS. Its work is done in order, on a thread of its own. Any thread.
class Transport {
public:
    virtual ~Transport() = default;

    /// Drops the connection, if there is one, and makes another. Replies with nothing, or with why it could not.
    virtual void connect(ConnectAttempt attempt, Caller caller) = 0;
    /// The most bytes that the server takes in one message.
    virtual std::size_t max_payload() const = 0;
    /// Without a connection it is dropped, and never sent later.
    virtual void publish(Publication publication) = 0;
};

std::unique_ptr<Transport> make_nats_transport(Node& node, TransportOptions options);

}  // namespace skyloom::cluster
