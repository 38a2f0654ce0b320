#include "services/db/db_service.h"

#include <algorithm>

#include "framework/core/actor/names.h"
#include "framework/core/actor/node.h"
#include "framework/lua/binding/binding.h"
#include "framework/lua/loading/runtime.h"
#include "services/db/pool.h"

namespace skyloom::db {

namespace {

constexpr std::string_view service_name = "skyloom.db";
constexpr Milliseconds tick_interval{50};
constexpr Session tick_timer = 1, reminder_timer = 2;
/// A report may take this many times as long as other requests: it may read every account, and delays no other request.
constexpr int report_timeout_factor = 4;
/// For `skyloom.db` on PostgreSQL. No pool has more.
constexpr std::size_t game_connections = 4;

Milliseconds timeout_in(const Settings& settings) { return settings.seconds("database_timeout", 5, 1, 3600); }

/// Answers with true and the results; or with false, the reason, and true if the request may yet take effect.
/// In a unit, that third value is set if its transaction is over: see `Request::fail_transaction`.
class DbService final : public Service {
public:
    DbService(Database& database, Location location, Milliseconds timeout)
        : database_(database), location_(std::move(location)), timeout_(timeout) {}

    void start(Caller starter) override {
        // SQLite has one writer at a time, and a database in memory has one connection.
        const bool is_sqlite = location_.dialect() == Dialect::sqlite;
        Pool* const players = add_pool({.indexing = Indexing::always}, timeout_, 1);
        Pool* const game =
            is_sqlite ? players : add_pool({.indexing = Indexing::preferred}, timeout_, game_connections);
        Pool* const reports =
            location_.is_in_memory() ? players : add_pool({.writes = false}, timeout_ * report_timeout_factor, 1);
        // Background work writes to players' rows, so it must give way to a unit that runs alone.
        pool_of_ = {players, game, reports, game};
        node().stop_at(ShutdownStage::storage, address());
        report_started(starter);
    }

    void receive(MessagePtr& message) override {
        if (message->type == MessageType::lua) {
            Request request = parse_request(*message);
            request.message = std::move(message);
            Pool& pool = *pool_of_.at(static_cast<std::size_t>(request.queue()));
            pool.add(std::move(request));
        } else if (message->type == MessageType::response && message->source == address()) {
            const std::size_t number = message->session - 1;
            pools_.at(number / game_connections).job_ended(number % game_connections);
        } else if (message->type == MessageType::response) {
            if (message->session == tick_timer) ticking_ = false;
            for (Pool& pool : pools_) pool.tick();
        } else if (message->type == MessageType::shutdown) {
            shutdown_ = message->caller();
            for (Pool& pool : pools_) pool.stop_background_work();
        } else {
            fail(message->caller(), R"(the db service takes only "lua" requests)");
        }
        end_turn();
    }

    void stop() override {
        // SQLite's writer goes last, so that it can checkpoint the log into the file.
        std::for_each(pools_.rbegin(), pools_.rend(), std::mem_fn(&Pool::close));
        announce_mail();
    }

private:
    Pool* add_pool(Access access, Milliseconds timeout, std::size_t connections) {
        const auto wake = [this, first = pools_.size() * game_connections + 1](std::size_t connection) {
            const auto number = static_cast<Session>(first + connection);
            node().post(address(), Message::copy(MessageType::response, address(), number));
        };
        return &pools_.emplace_back(*this, location_, access, timeout, connections,
                                    Pool::Hooks{wake, [this](Milliseconds delay) { set_timer(delay, reminder_timer); },
                                                [this](const Request& request) { deliver(request); }});
    }

    void deliver(const Request& request) {
        recipients_.insert(recipients_.end(), request.recipients.begin(), request.recipients.end());
        const bool is_heard = request.abandoned || reply(request.message->caller(), request.answer);
        const Operation* operation = request.operation;
        if (!request.has_failed() || request.is_of_unit() || (operation != nullptr && operation->is_retried)) return;
        if (shutdown_ && (operation != nullptr ? operation->writes : request.kind == Request::Kind::commit)) {
            ++lost_writes_;
        }
        if (is_heard) return;
        log(fmt::format("a request of {}, which does not wait to hear it, failed: {}", to_text(request.message->source),
                        request.reason()),
            LogLevel::error);
    }

    void announce_mail() {
        if (!recipients_.empty()) database_.announce_mail(address(), std::exchange(recipients_, {}));
    }

    void end_turn() {
        announce_mail();
        if (!std::ranges::all_of(pools_, &Pool::is_idle)) {
            if (!std::exchange(ticking_, true)) set_timer(tick_interval, tick_timer);
        } else if (shutdown_) {
            lost_writes_ == 0 ? reply(*shutdown_) : fail(*shutdown_, fmt::format("{} writes failed", lost_writes_));
            shutdown_.reset();
        }
    }

    Database& database_;
    Location location_;
    Milliseconds timeout_;
    std::deque<Pool> pools_;
    /// Indexed by `Queue`.
    std::array<Pool*, queue_count> pool_of_{};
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
