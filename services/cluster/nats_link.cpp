// The library's own reconnecting is off: it would replay what was published meanwhile, and it gives up for good after
// some errors. The keeper connects again whenever the server stops answering.
#include <nats/nats.h>

#include <atomic>
#include <mutex>

#include "framework/core/error.h"
#include "framework/core/node.h"
#include "framework/core/packed.h"
#include "services/cluster/link.h"

namespace skyloom::cluster {

namespace {

constexpr std::int64_t patience_ms = 2000;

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

void check(natsStatus status) {
    if (status == NATS_OK) return;
    natsStatus last = NATS_OK;
    const char* detail = nats_GetLastError(&last);
    std::string_view text = detail != nullptr && last == status ? detail : natsStatus_GetText(status);
    // The library begins with its own file and line.
    if (const std::size_t end = text.find("): "); text.starts_with('(') && end != std::string_view::npos) {
        text.remove_prefix(end + 3);
    }
    throw Error("{}", text);
}

/// Where the library's threads hand messages to the node. They may still run when the link has gone. Any thread.
struct Inlet {
    std::mutex mutex;
    Node* node = nullptr;
    Address bus = Address::none;
    Address keeper = Address::none;
};

/// A subscription's closure.
struct Listener {
    std::shared_ptr<Inlet> inlet;
    bool takes_packets;
};

void on_message(natsConnection* /*connection*/, natsSubscription* /*subscription*/, natsMsg* given, void* closure) {
    const NatsMessage message(given);
    const auto& listener = *static_cast<const Listener*>(closure);
    Inlet& inlet = *listener.inlet;
    const std::string_view bytes(natsMsg_GetData(given), static_cast<std::size_t>(natsMsg_GetDataLength(given)));
    const std::lock_guard lock(inlet.mutex);
    if (inlet.node == nullptr) return;
    try {
        if (listener.takes_packets) {
            inlet.node->post(inlet.bus, Message::copy(MessageType::text, Address::none, 0, bytes));
            return;
        }
        PackWriter news;
        news.string("heard").string(natsMsg_GetSubject(given));
        if (!natsMsg_IsNoResponders(given)) news.string(bytes);
        inlet.node->post(inlet.keeper, Message::copy(MessageType::lua, Address::none, 0, news.bytes()));
    } catch (const std::bad_alloc&) {
        // To the sender it is one more message that NATS has lost.
    }
}

class NatsLink final : public Link {
public:
    NatsLink(Node& node, LinkOptions options)
        : node_(node), options_(std::move(options)), jobs_(node.executor().make_job_queue("nats", 1)) {
        inlet_->node = &node;
        inlet_->bus = options_.bus;
        inlet_->keeper = options_.keeper;
    }

    ~NatsLink() override {
        jobs_->post([this] { close(); });
        jobs_.reset();
        const std::lock_guard lock(inlet_->mutex);
        inlet_->node = nullptr;
    }

    void connect(Caller caller) override {
        jobs_->post([this, caller] {
            PackWriter answer;
            try {
                close();
                open();
            } catch (const std::exception& error) {
                close();
                answer.string(error.what());
            }
            node_.reply(Address::none, caller, answer.bytes());
        });
    }

    bool is_connected() const override { return is_connected_; }
    std::size_t max_payload() const override { return max_payload_; }

    void publish(Publication publication) override {
        if (!is_connected_) return;
        jobs_->post([this, each = std::move(publication)] {
            // A write that failed may have gone out in part, and nothing can follow that.
            if (connection_ && send(each) != NATS_OK) close();
        });
    }

private:
    Options make_options() const {
        natsOptions* raw = nullptr;
        check(natsOptions_Create(&raw));
        Options options(raw);
        std::vector<const char*> servers;
        servers.reserve(options_.servers.size());
        for (const std::string& server : options_.servers) servers.push_back(server.c_str());
        check(natsOptions_SetServers(raw, servers.data(), static_cast<int>(servers.size())));
        check(natsOptions_SetName(raw, options_.name.c_str()));
        check(natsOptions_SetAllowReconnect(raw, false));
        check(natsOptions_SetNoEcho(raw, true));
        // The bus gathers messages itself. The library would hold each packet for a millisecond more.
        check(natsOptions_SetSendAsap(raw, true));
        check(natsOptions_SetTimeout(raw, patience_ms));
        check(natsOptions_SetWriteDeadline(raw, patience_ms));
        // Its own handler would write to the standard error stream. What fails shows as a request without an answer.
        check(natsOptions_SetErrorHandler(
            raw, [](natsConnection*, natsSubscription*, natsStatus, void*) {}, nullptr));
        if (!options_.user.empty()) {
            check(natsOptions_SetUserInfo(raw, options_.user.c_str(), options_.password.c_str()));
        }
        if (!options_.token.empty()) check(natsOptions_SetToken(raw, options_.token.c_str()));
        if (!options_.credentials.empty()) {
            check(natsOptions_SetUserCredentialsFromFiles(raw, options_.credentials.c_str(), nullptr));
        }
        if (options_.secure) check(natsOptions_SetSecure(raw, true));
        if (!options_.authority.empty()) check(natsOptions_LoadCATrustedCertificates(raw, options_.authority.c_str()));
        if (!options_.certificate.empty()) {
            check(natsOptions_LoadCertificatesChain(raw, options_.certificate.c_str(), options_.key.c_str()));
        }
        return options;
    }

    void open() {
        natsConnection* raw = nullptr;
        check(natsConnection_Connect(&raw, make_options().get()));
        connection_.reset(raw);
        subscribe(options_.packet_subject, true);
        for (const std::string& subject : options_.keeper_subjects) subscribe(subject, false);
        check(natsConnection_FlushTimeout(raw, patience_ms));
        max_payload_ = static_cast<std::size_t>(natsConnection_GetMaxPayload(raw));
        is_connected_ = true;
    }

    void subscribe(const std::string& subject, bool takes_packets) {
        auto listener = std::make_unique<Listener>(Listener{inlet_, takes_packets});
        natsSubscription* raw = nullptr;
        check(natsConnection_Subscribe(&raw, connection_.get(), subject.c_str(), on_message, listener.get()));
        subscriptions_.emplace_back(raw);
        Listener* closure = listener.release();
        check(natsSubscription_SetOnCompleteCB(
            raw, [](void* done) { delete static_cast<Listener*>(done); }, closure));
    }

    natsStatus send(const Publication& publication) {
        natsMsg* raw = nullptr;
        natsStatus status = natsMsg_Create(&raw, publication.subject.c_str(),
                                           publication.reply_to.empty() ? nullptr : publication.reply_to.c_str(),
                                           publication.bytes.data(), static_cast<int>(publication.bytes.size()));
        const NatsMessage message(raw);
        if (status == NATS_OK && !publication.expected_revision.empty()) {
            status =
                natsMsgHeader_Set(raw, "Nats-Expected-Last-Subject-Sequence", publication.expected_revision.c_str());
        }
        return status == NATS_OK ? natsConnection_PublishMsg(connection_.get(), raw) : status;
    }

    void close() {
        is_connected_ = false;
        if (connection_) natsConnection_Close(connection_.get());
        subscriptions_.clear();
        connection_.reset();
    }

    Node& node_;
    const LinkOptions options_;
    const std::shared_ptr<Inlet> inlet_ = std::make_shared<Inlet>();
    std::atomic<bool> is_connected_ = false;
    std::atomic<std::size_t> max_payload_ = 0;
    // The job thread's own.
    Connection connection_;
    std::vector<Subscription> subscriptions_;
    std::unique_ptr<JobQueue> jobs_;
};

}  // namespace

std::unique_ptr<Link> make_nats_link(Node& node, LinkOptions options) {
    return std::make_unique<NatsLink>(node, std::move(options));
}

}  // namespace skyloom::cluster
