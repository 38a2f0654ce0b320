#include "services/db/db_service.h"

#include <algorithm>

#include "framework/core/actor/names.h"
#include "framework/core/actor/node.h"
#include "framework/lua/binding/binding.h"
#include "framework/lua/loading/runtime.h"
#include "services/db/db_thread.h"

namespace skyloom::db {

namespace {

constexpr std::string_view service_name = "skyloom.db";
constexpr Milliseconds tick_interval{50};
/// A report may take this many times as long as other requests: it may read every account, and delays no other request.
constexpr int report_timeout_factor = 4;

Milliseconds timeout_in(const Settings& settings) { return settings.seconds("database_timeout", 5, 1, 3600); }

/// A request is one of: an operation's name and arguments; "begin" or "begin_migration", which return a transaction's
/// id; or that id, followed by an operation, "commit" or "roll_back".
Request parse(const Message& message) {
    Request request;
    PackReader reader(message.bytes());
    if (PackReader(reader).next().kind == PackedValue::Kind::integer) request.transaction = reader.integer();
    const std::string_view name = reader.string();
    if (request.transaction == 0 && (name == "begin" || name == "begin_migration")) {
        request.kind = name == "begin" ? Request::Kind::begin : Request::Kind::begin_migration;
    } else if (request.transaction != 0 && (name == "commit" || name == "roll_back")) {
        request.kind = name == "commit" ? Request::Kind::commit : Request::Kind::roll_back;
    } else {
        request.operation = &find_operation(name);
    }
    request.arguments = reader.rest();
    return request;
}

/// Answers with true and the results; or with false, the reason, and true if the request may yet take effect.
class DbService final : public Service {
public:
    DbService(Database& database, Location location, Milliseconds timeout)
        : database_(database), location_(std::move(location)), timeout_(timeout) {}

    void start(Caller starter) override {
        DbThread* const first = add_thread({}, timeout_);
        // SQLite has one writer at a time, and a database in memory has one connection.
        thread_of_ = {
            first, location_.dialect() == Dialect::sqlite ? first : add_thread({}, timeout_),
            location_.is_in_memory() ? first : add_thread({.writes = false}, timeout_ * report_timeout_factor)};
        node().stop_at(ShutdownStage::storage, address());
        report_started(starter);
    }

    void receive(MessagePtr& message) override {
        if (message->type == MessageType::lua) {
            Request request = parse(*message);
            request.message = std::move(message);
            DbThread& thread = *thread_of_.at(static_cast<std::size_t>(request.queue()));
            thread.add(std::move(request));
        } else if (message->type == MessageType::response && message->source == address()) {
            threads_.at(message->session - 1).job_ended();
        } else if (message->type == MessageType::response) {
            ticking_ = false;
            for (DbThread& thread : threads_) thread.tick();
        } else if (message->type == MessageType::shutdown) {
            shutdown_ = message->caller();
        } else {
            fail(message->caller(), R"(the db service takes only "lua" requests)");
        }
        end_turn();
    }

    void stop() override {
        // SQLite's writer goes last, so that it can checkpoint the log into the file.
        std::for_each(threads_.rbegin(), threads_.rend(), std::mem_fn(&DbThread::close));
        announce_mail();
    }

private:
    DbThread* add_thread(Access access, Milliseconds timeout) {
        const auto wake = [this, number = static_cast<Session>(threads_.size() + 1)] {
            node().post(address(), Message::copy(MessageType::response, address(), number));
        };
        return &threads_.emplace_back(*this, location_, access, timeout,
                                      DbThread::Hooks{wake, [this](const Request& request) { deliver(request); }});
    }

    void deliver(const Request& request) {
        const bool failed = request.has_failed();
        recipients_.insert(recipients_.end(), request.recipients.begin(), request.recipients.end());
        if (shutdown_ && failed &&
            (request.operation != nullptr ? request.operation->writes : request.kind == Request::Kind::commit)) {
            ++lost_writes_;
        }
        if (request.abandoned || reply(request.message->caller(), request.answer) || !failed) return;
        PackReader reader(request.answer);
        reader.next();
        log(fmt::format("a request of {}, which does not wait to hear it, failed: {}", to_text(request.message->source),
                        reader.string()),
            LogLevel::error);
    }

    void announce_mail() {
        if (!recipients_.empty()) database_.announce_mail(address(), std::exchange(recipients_, {}));
    }

    void end_turn() {
        announce_mail();
        if (!std::all_of(threads_.begin(), threads_.end(), std::mem_fn(&DbThread::is_idle))) {
            if (!std::exchange(ticking_, true)) set_timer(tick_interval, 1);
        } else if (shutdown_) {
            lost_writes_ == 0 ? reply(*shutdown_) : fail(*shutdown_, fmt::format("{} writes failed", lost_writes_));
            shutdown_.reset();
        }
    }

    Database& database_;
    Location location_;
    Milliseconds timeout_;
    std::deque<DbThread> threads_;
    /// Indexed by `Queue`.
    std::array<DbThread*, 3> thread_of_{};
    std::vector<std::int64_t> recipients_;
    bool ticking_ = false;
    std::optional<Caller> shutdown_;
    int lost_writes_ = 0;
};

Address find_service(lua::Context<Database> database) { return database->address(); }

std::string_view engine_name(Service& caller) {
    return location_in(caller.node().settings()).dialect() == Dialect::sqlite ? "sqlite" : "postgresql";
}

double timeout_seconds(Service& caller) {
    return std::chrono::duration<double>(timeout_in(caller.node().settings())).count();
}

void watch_mail(lua::Context<Database> database, Service& agent) { database->watch_mail(agent.address()); }

constexpr std::array functions{luaL_Reg{"address", lua::bind<find_service>}, luaL_Reg{"engine", lua::bind<engine_name>},
                               luaL_Reg{"timeout", lua::bind<timeout_seconds>},
                               luaL_Reg{"watch_mail", lua::bind<watch_mail>}};

}  // namespace

Database::Database(Node& node, lua::Runtime& runtime) : node_(node) {
    runtime.add_module("skyloom.internal.db.db_service", functions, this);
}

Address Database::address() {
    const std::lock_guard lock(mutex_);
    Address address = node_.names().find(service_name);
    if (address == Address::none) {
        const Settings& settings = node_.settings();
        address = node_.launch(std::make_unique<DbService>(*this, location_in(settings), timeout_in(settings)),
                               std::string(service_name));
        node_.names().add(service_name, address);
    }
    return address;
}

void Database::watch_mail(Address agent) {
    const std::lock_guard lock(watchers_mutex_);
    watchers_.push_back(agent);
}

void Database::announce_mail(Address source, std::span<const std::int64_t> recipients) {
    PackWriter notice;
    notice.string("mail").begin_table(recipients.size());
    for (const std::int64_t player : recipients) notice.integer(player);
    notice.end_table();
    const std::lock_guard lock(watchers_mutex_);
    std::erase_if(watchers_, [&](Address agent) {
        return !node_.post(agent, Message::copy(MessageType::lua, source, 0, notice.bytes()));
    });
}

}  // namespace skyloom::db
