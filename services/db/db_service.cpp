#include "services/db/db_service.h"

#include <vector>

#include "framework/core/error.h"
#include "framework/core/names.h"
#include "framework/core/node.h"
#include "framework/core/wake_batch.h"
#include "framework/lua/binding.h"
#include "framework/lua/runtime.h"
#include "services/db/batch.h"

namespace skyloom::db {

namespace {

constexpr std::string_view service_name = "skyloom.db";

/// Hands requests to a thread of its own. What arrives while that thread is busy becomes its next batch.
class DbService final : public Service {
public:
    void start(Caller starter) override {
        location_ = node().settings().text("database", "game.db");
        thread_ = node().executor().make_job_queue("db", 1);
        node().stop_at(ShutdownStage::storage, address());
        report_started(starter);
    }

    void receive(MessagePtr& message) override {
        if (message->type == MessageType::lua) {
            enqueue(message);
        } else if (message->type == MessageType::shutdown) {
            thread_->post([this, caller = message->caller()] { node().reply(address(), caller); });
        } else {
            fail(message->caller(), R"(the db service takes only "lua" requests)");
        }
    }

    void stop() override {
        thread_.reset();
        engine_.reset();
    }

private:
    /// The tasks' arguments lie in the requests.
    struct Batch {
        std::vector<MessagePtr> requests;
        std::vector<Task> tasks;
    };

    void enqueue(MessagePtr& request) {
        PackReader reader(request->bytes());
        const Operation& operation = find_operation(reader.string());
        std::unique_lock lock(mutex_);
        waiting_.tasks.push_back({&operation, reader.rest()});
        waiting_.requests.push_back(std::move(request));
        if (waiting_.tasks.size() > 1) return;
        lock.unlock();
        thread_->post([this] { run_waiting(); });
    }

    void run_waiting() {
        Batch batch;
        {
            const std::lock_guard lock(mutex_);
            std::swap(batch, waiting_);
        }
        try {
            if (!engine_) engine_ = open_engine(location_, node().settings().folder());
            const auto now = std::chrono::duration_cast<Milliseconds>(node().clock().wall_time().time_since_epoch());
            run_batch(*engine_, batch.tasks, now.count());
        } catch (const std::exception& error) {
            engine_.reset();
            for (Task& task : batch.tasks) {
                if (task.answer.empty()) task.fail(error.what());
            }
        }
        const WakeBatch wakes(node().executor());
        for (std::size_t index = 0; index < batch.tasks.size(); ++index) {
            answer(*batch.requests[index], batch.tasks[index]);
        }
    }

    void answer(const Message& request, const Task& task) const {
        if (node().reply(address(), request.caller(), task.answer)) return;
        if (PackReader reader(task.answer); reader.next().integer == 0) {
            node().log(address(), fmt::format("{} failed for {}, which does not wait to hear it: {}",
                                              task.operation->name, to_text(request.source), reader.string()));
        }
    }

    std::string location_;
    std::mutex mutex_;
    Batch waiting_;
    /// Only the jobs touch it, until `stop` has waited for them.
    std::unique_ptr<Engine> engine_;
    std::unique_ptr<JobQueue> thread_;
};

Address find_service(lua::Context<Database> database) { return database->address(); }

constexpr std::array functions{luaL_Reg{"address", lua::bind<find_service>}};

}  // namespace

Database::Database(Node& node, lua::Runtime& runtime) : node_(node) {
    runtime.add_module("skyloom.internal.db_service", functions, this);
}

Address Database::address() {
    const std::lock_guard lock(mutex_);
    Address address = node_.names().find(service_name);
    if (address == Address::none) {
        address = node_.launch(std::make_unique<DbService>(), std::string(service_name));
        node_.names().add(service_name, address);
    }
    return address;
}

}  // namespace skyloom::db
