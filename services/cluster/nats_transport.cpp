// The library's own reconnecting is off: it would replay what was published meanwhile, and it gives up for good after
// some errors. connection.lua reconnects whenever the connection closes or the server stops answering.
#include <nats/nats.h>

#include <atomic>
#include <future>
#include <mutex>
#include <thread>

#include "framework/core/actor/node.h"
#include "framework/core/actor/packed.h"
#include "framework/core/text/error.h"
#include "services/cluster/transport.h"

namespace skyloom::cluster {

namespace {

constexpr std::int64_t timeout_ms = 2000;
/// For looking up names and for TLS, which the library's own time-out does not cover.
constexpr Milliseconds extra_timeout{4000};
/// A connection whose server leaves that many pings unanswered is closed.
constexpr int most_pings_out = 3;

template <typename T, void (*destroy)(T*)>
struct Destroy {
    void operator()(T* object) const { destroy(object); }
};

template <typename T, void (*destroy)(T*)>
using Owned = std::unique_ptr<T, Destroy<T, destroy>>;

using Connection = Owned<natsConnection, natsConnection_Destroy>;
using Options = Owned<natsOptions, natsOptions_Destroy>;
using Subscription = Owned<natsSubscription, natsSubscription_Destroy>;
using NatsMessage = Owned<natsMsg, natsMsg_Destroy>;

/// Call it on the thread that has been given the status.
std::string_view describe_status(natsStatus status) {
    natsStatus last = NATS_OK;
    const char* detail = nats_GetLastError(&last);
    std::string_view text = detail != nullptr && last == status ? detail : natsStatus_GetText(status);
    // The library begins with its own file and line.
    if (const std::size_t end = text.find("): "); text.starts_with('(') && end != std::string_view::npos) {
        text.remove_prefix(end + 3);
    }
    return text;
}

void check(natsStatus status) {
    if (status != NATS_OK) throw Error("{}", describe_status(status));
}

/// Where the library's threads hand one connection's events to the node. They may still run when that connection, or
/// the transport, has gone. Any thread.
class EventSink {
public:
    EventSink(Node& node, Address bus, Address owner, std::string label)
        : node_(&node), bus_(bus), owner_(owner), label_(std::move(label)) {}

    void shut() {
        const std::lock_guard lock(mutex_);
        node_ = nullptr;
    }

    void pass_packet(std::string_view bytes) { post(bus_, MessageType::text, bytes); }

    void tell_owner(std::initializer_list<std::string_view> words) {
        PackWriter event;
        for (const std::string_view word : words) event.string(word);
        post(owner_, MessageType::lua, event.bytes());
    }

    void tell_closed(std::string_view cause) { tell_owner({"disconnected", cause, label_}); }

private:
    void post(Address to, MessageType type, std::string_view bytes) {
        const std::lock_guard lock(mutex_);
        if (node_ != nullptr) node_->post(to, Message::copy(type, Address::none, 0, bytes));
    }

    std::mutex mutex_;
    Node* node_;
    const Address bus_, owner_;
    const std::string label_;
};

/// A callback's closure. Only the last callback that the library makes with it may delete it.
using SinkClosure = std::shared_ptr<EventSink>;

void with_sink(void* closure, const auto& use) noexcept {
    try {
        use(**static_cast<SinkClosure*>(closure));
    } catch (const std::bad_alloc&) {
        // It is one more message that NATS has lost.
    }
}

std::string_view bytes_of(const NatsMessage& message) {
    return {natsMsg_GetData(message.get()), static_cast<std::size_t>(natsMsg_GetDataLength(message.get()))};
}

void on_packet(natsConnection* /*connection*/, natsSubscription* /*subscription*/, natsMsg* given, void* closure) {
    const NatsMessage message(given);
    with_sink(closure, [&](EventSink& sink) { sink.pass_packet(bytes_of(message)); });
}

void on_message(natsConnection* /*connection*/, natsSubscription* /*subscription*/, natsMsg* given, void* closure) {
    const NatsMessage message(given);
    with_sink(closure, [&](EventSink& sink) {
        if (natsMsg_IsNoResponders(given)) return sink.tell_owner({"message", natsMsg_GetSubject(given)});
        sink.tell_owner({"message", natsMsg_GetSubject(given), bytes_of(message)});
    });
}

void on_nats_error(natsConnection* /*connection*/, natsSubscription* /*sub*/, natsStatus status, void* closure) {
    with_sink(closure, [&](EventSink& sink) { sink.tell_owner({"nats_error", describe_status(status)}); });
}

/// One thread makes a connection's callbacks, in order, and this is its last.
void on_closed(natsConnection* connection, void* closure) {
    const std::unique_ptr<SinkClosure> owned(static_cast<SinkClosure*>(closure));
    const char* cause = "";
    natsConnection_GetLastError(connection, &cause);
    with_sink(closure, [&](EventSink& sink) { sink.tell_closed(cause); });
}

/// Throws if the server refuses the connection. It can block for ever.
Connection dial(const Options& options, const std::shared_ptr<EventSink>& sink) {
    auto closure = std::make_unique<SinkClosure>(sink);
    check(natsOptions_SetErrorHandler(options.get(), on_nats_error, closure.get()));
    check(natsOptions_SetClosedCB(options.get(), on_closed, closure.get()));
    natsConnection* raw = nullptr;
    check(natsConnection_Connect(&raw, options.get()));
    std::ignore = closure.release();
    return Connection(raw);
}

/// Nothing can interrupt the library in a TLS handshake, so an attempt that hangs is left behind. Its thread ends with
/// its socket.
Connection dial_within(Milliseconds timeout, Options options, const std::shared_ptr<EventSink>& sink) {
    std::packaged_task<Connection()> attempt([options = std::move(options), sink] { return dial(options, sink); });
    std::future<Connection> outcome = attempt.get_future();
    std::thread thread([attempt = std::move(attempt)]() mutable {
        std::exchange(attempt, {})();
        nats_ReleaseThreadMemory();
    });
    if (outcome.wait_for(timeout) != std::future_status::ready) {
        thread.detach();
        throw Error("no handshake has ended within {} ms", timeout.count());
    }
    thread.join();
    return outcome.get();
}

class NatsTransport final : public Transport {
public:
    NatsTransport(Node& node, TransportOptions options)
        : node_(node), options_(std::move(options)), jobs_(node.executor().make_job_queue("nats", 1)) {}

    ~NatsTransport() override {
        jobs_->post([this] {
            close();
            if (sink_) nats_ReleaseThreadMemory();
        });
        jobs_.reset();
    }

    void connect(ConnectAttempt attempt, Caller caller) override {
        jobs_->post([this, attempt = std::move(attempt), caller] {
            PackWriter answer;
            try {
                close();
                open(attempt);
            } catch (const std::exception& error) {
                close();
                answer.string(error.what());
            }
            node_.reply(Address::none, caller, answer.bytes());
        });
    }

    std::size_t max_payload() const override { return max_payload_; }

    void publish(Publication publication) override {
        if (!is_connected_) return;
        jobs_->post([this, each = std::move(publication)] {
            const natsStatus status = connection_ ? send(each) : NATS_OK;
            // `on_closed` knows better why it has closed.
            if (status == NATS_OK || status == NATS_CONNECTION_CLOSED) return;
            // A write that failed may have gone out in part, and nothing can follow that.
            sink_->tell_closed(describe_status(status));
            close();
        });
    }

private:
    Options make_options(const ConnectAttempt& attempt) const {
        natsOptions* raw = nullptr;
        check(natsOptions_Create(&raw));
        Options options(raw);
        check(natsOptions_SetURL(raw, attempt.server.c_str()));
        // After a handshake that fails half-way, the library would try whatever that server has advertised.
        check(natsOptions_SetIgnoreDiscoveredServers(raw, true));
        check(natsOptions_SetName(raw, options_.name.c_str()));
        check(natsOptions_SetAllowReconnect(raw, false));
        check(natsOptions_SetNoEcho(raw, true));
        // The bus gathers messages itself. The library would hold each packet for a millisecond more.
        check(natsOptions_SetSendAsap(raw, true));
        check(natsOptions_SetTimeout(raw, timeout_ms));
        check(natsOptions_SetWriteDeadline(raw, timeout_ms));
        check(natsOptions_SetPingInterval(raw, timeout_ms));
        check(natsOptions_SetMaxPingsOut(raw, most_pings_out));
        if (!options_.user.empty()) {
            check(natsOptions_SetUserInfo(raw, options_.user.c_str(), options_.password.c_str()));
        }
        if (!options_.token.empty()) check(natsOptions_SetToken(raw, options_.token.c_str()));
        if (!options_.credentials.empty()) {
            check(natsOptions_SetUserCredentialsFromFiles(raw, options_.credentials.c_str(), nullptr));
        }
        if (options_.secure) check(natsOptions_SetSecure(raw, true));
        if (!attempt.tls_name.empty()) check(natsOptions_SetExpectedHostname(raw, attempt.tls_name.c_str()));
        if (!options_.authority.empty()) check(natsOptions_LoadCATrustedCertificates(raw, options_.authority.c_str()));
        if (!options_.certificate.empty()) {
            check(natsOptions_LoadCertificatesChain(raw, options_.certificate.c_str(), options_.key.c_str()));
        }
        return options;
    }

    void open(const ConnectAttempt& attempt) {
        sink_ = std::make_shared<EventSink>(node_, options_.bus, options_.owner, attempt.label);
        connection_ = dial_within(Milliseconds(timeout_ms) + extra_timeout, make_options(attempt), sink_);
        if (!options_.packet_subject.empty()) subscribe(options_.packet_subject, on_packet);
        for (const std::string& subject : options_.control_subjects) subscribe(subject, on_message);
        check(natsConnection_FlushTimeout(connection_.get(), timeout_ms));
        max_payload_ = static_cast<std::size_t>(natsConnection_GetMaxPayload(connection_.get()));
        is_connected_ = true;
    }

    void subscribe(const std::string& subject, natsMsgHandler handler) {
        auto owned = std::make_unique<SinkClosure>(sink_);
        natsSubscription* raw = nullptr;
        check(natsConnection_Subscribe(&raw, connection_.get(), subject.c_str(), handler, owned.get()));
        SinkClosure* closure = owned.release();
        subscriptions_.emplace_back(raw);
        check(natsSubscription_SetOnCompleteCB(
            raw, [](void* done) { delete static_cast<SinkClosure*>(done); }, closure));
    }

    natsStatus send(const Publication& publication) {
        natsMsg* raw = nullptr;
        natsStatus status = natsMsg_Create(&raw, publication.subject.c_str(),
                                           publication.reply_to.empty() ? nullptr : publication.reply_to.c_str(),
                                           publication.bytes.data(), static_cast<int>(publication.bytes.size()));
        const NatsMessage message(raw);
        const std::string& revision = publication.expected_revision;
        if (status == NATS_OK && !revision.empty()) {
            status = natsMsgHeader_Set(raw, "Nats-Expected-Last-Subject-Sequence", revision.c_str());
        }
        if (status == NATS_OK && !publication.id.empty()) {
            status = natsMsgHeader_Set(raw, "Nats-Msg-Id", publication.id.c_str());
        }
        return status == NATS_OK ? natsConnection_PublishMsg(connection_.get(), raw) : status;
    }

    void close() {
        is_connected_ = false;
        if (sink_) sink_->shut();
        if (connection_) natsConnection_Close(connection_.get());
        subscriptions_.clear();
        connection_.reset();
    }

    Node& node_;
    const TransportOptions options_;
    std::atomic<bool> is_connected_ = false;
    std::atomic<std::size_t> max_payload_ = 0;
    // The job thread's own.
    std::shared_ptr<EventSink> sink_;
    Connection connection_;
    std::vector<Subscription> subscriptions_;
    std::unique_ptr<JobQueue> jobs_;
};

}  // namespace

std::unique_ptr<Transport> make_nats_transport(Node& node, TransportOptions options) {
    return std::make_unique<NatsTransport>(node, std::move(options));
}

}  // namespace skyloom::cluster
