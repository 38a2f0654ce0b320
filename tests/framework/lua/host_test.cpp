#include <gmock/gmock.h>

#include <array>

#include "framework/core/actor/packed.h"
#include "framework/core/text/error.h"
#include "framework/lua/binding/binding.h"
#include "framework/lua/loading/runtime.h"
#include "tests/support/test_node.h"

namespace skyloom::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

/// Stands between a VM and its allocator, and counts the C++ objects that bound functions hold.
struct Saboteur {
    lua_Alloc allocate = nullptr;
    void* owner = nullptr;
    int until_failure = -1;
    int failures_left = 0;
    int failures = 0;
    int live_objects = 0;
};

void* allocate_or_fail(void* self, void* block, std::size_t old_size, std::size_t size) {
    auto& saboteur = *static_cast<Saboteur*>(self);
    const bool grows = size > (block != nullptr ? old_size : 0);
    if (grows && saboteur.until_failure > 0) {
        --saboteur.until_failure;
    } else if (grows && saboteur.failures_left > 0) {
        --saboteur.failures_left;
        ++saboteur.failures;
        return nullptr;
    }
    return saboteur.allocate(saboteur.owner, block, old_size, size);
}

void install(lua::Context<Saboteur> saboteur, lua_State* L) {
    saboteur->allocate = lua_getallocf(L, &saboteur->owner);
    lua_setallocf(L, allocate_or_fail, saboteur.object);
}

struct Counted {
    explicit Counted(Saboteur& saboteur) : count(++saboteur.live_objects) {}
    Counted(const Counted&) = delete;
    ~Counted() { --count; }
    int& count;
};

std::tuple<std::string, std::optional<int>> repeat(lua::Context<Saboteur> saboteur, std::string_view text, int times) {
    const Counted counted(*saboteur);
    if (times < 0) throw Error("cannot repeat {} times", times);
    std::string result;
    for (int i = 0; i < times; ++i) result += text;
    return {result, times};
}

lua::Pushed make_list(lua::Context<Saboteur> saboteur, lua_State* L) {
    const Counted counted(*saboteur);
    lua::protect(L, [&] { lua_createtable(L, 8, 8); });
    return {1};
}

lua::AwaitReply ask_later(bool throws, Service& service, lua_State* L) {
    const Caller caller = lua::expect_reply(L);
    if (throws) throw Error("changed my mind");
    service.reply(caller, PackWriter().string("an answer that is long enough not to be interned").bytes());
    return {};
}

/// As a handler that takes so long.
void spend_microseconds(lua::Context<VirtualClock> clock, int count) {
    clock->advance_to(clock->now() + std::chrono::microseconds(count));
}

constexpr auto work = std::to_array<luaL_Reg>({{"spend_microseconds", lua::bind<spend_microseconds>}});

constexpr auto natives = std::to_array<luaL_Reg>({{"install", lua::bind<install>},
                                                  {"rep", lua::bind<repeat>},
                                                  {"make_list", lua::bind<make_list>},
                                                  {"ask_later", lua::bind<ask_later>}});

template <typename Base>
struct LuaNode : Base {
    explicit LuaNode(const char* threads = "1")
        : Base({{"luaservice", SKYLOOM_HOME "/tests/framework/lua/support/?.lua"},
                {"lua_path", SKYLOOM_HOME "/tests/framework/lua/support/?.lua"},
                {"thread", threads}}) {
        runtime.add_module("natives", natives, &saboteur);
    }
    ~LuaNode() { this->node.close(); }

    /// The string that the service answers, or why the call failed.
    std::string ask(Address service, std::string_view command) {
        const int before = replies;
        this->tell(service, PackWriter().string(command).bytes(), {asker, 1});
        return this->eventually([&] { return replies > before; }) ? last_reply : "hung";
    }

    Saboteur saboteur;
    lua::Runtime runtime{this->node, SKYLOOM_HOME};
    std::string last_reply;
    std::atomic<int> replies = 0;
    Address asker = this->add("asker", [this](Service&, MessagePtr& reply) {
        const bool failed = reply->type == MessageType::error;
        last_reply = failed ? "failed: " + std::string(reply->bytes()) : PackReader(reply->bytes()).string();
        ++replies;
    });
};

// Lua collects garbage and tries again when an allocation fails, so it takes two in a row to raise.
TEST(LuaHost, RunningOutOfMemoryAtAnyAllocationFailsOneRequestAndLeaksNothing) {
    for (const int failures_in_a_row : {2, 1000000}) {
        int failed_requests = 0;
        for (int allocations = 0;; ++allocations) {
            LuaNode<SteppedNode> test;
            const Address service = test.node.launch("snlua", "exercise");
            test.executor.settle();
            test.saboteur.until_failure = allocations;
            test.saboteur.failures_left = failures_in_a_row;
            // Lua calls no finalizer while every allocation fails, so only a dropped response may wait for memory.
            const bool has_waited = test.ask(service, "everything") == "hung";
            test.executor.run_for(10s);
            test.saboteur.failures_left = 0;
            test.executor.run_for(10s);
            const std::string outcome = test.last_reply;

            ASSERT_EQ(test.replies, 1) << allocations << test.log();
            ASSERT_TRUE(!has_waited || (failures_in_a_row > 2 && outcome.find("dropped unused") != std::string::npos))
                << allocations << outcome;
            ASSERT_EQ(test.saboteur.live_objects, 0) << allocations;
            ASSERT_EQ(test.ask(service, "everything"), "done") << allocations << test.log();
            failed_requests += outcome.starts_with("failed") ? 1 : 0;
            if (test.saboteur.failures == 0) break;
        }
        EXPECT_GT(failed_requests, 50);
    }
}

TEST(LuaHost, AnOldResponseFunctionThatIsDroppedInALargeQuietHeapFailsItsCaller) {
    for (const char* collector : {"generational", "incremental"}) {
        LuaNode<SteppedNode> test;
        const Address service = test.node.launch("snlua", "careless");
        test.executor.settle();
        test.tell(service, PackWriter().string("drop_old_response").string(collector).bytes(), {test.asker, 1});
        test.executor.run_for(20s);
        EXPECT_THAT(test.last_reply, HasSubstr("dropped unused")) << collector;
    }
}

TEST(LuaHost, AResponseFunctionThatIsDroppedAtTheMemoryLimitFailsItsCaller) {
    LuaNode<SteppedNode> test;
    const Address service = test.node.launch("snlua", "careless");
    test.executor.settle();
    EXPECT_THAT(test.ask(service, "drop_response_at_limit"), HasSubstr("dropped unused"));
}

TEST(LuaHost, ABoundFunctionsMistakesAreLuaErrorsWithTheCallersLine) {
    LuaNode<SteppedNode> test;
    const Address service = test.node.launch("snlua", "exercise");
    test.executor.settle();
    EXPECT_THAT(test.ask(service, "throw"), ::testing::ContainsRegex("exercise.lua:[0-9]+: cannot repeat -1 times"));
    EXPECT_THAT(test.ask(service, "overflow"), HasSubstr("bad argument #2 to 'rep' (out of range)"));
    EXPECT_EQ(test.ask(service, "throw_after_promise"), "0 waiting");
}

TEST(LuaHost, ADayOfSleepPassesAtOnceOnTheVirtualClock) {
    LuaNode<SteppedNode> test;
    const Address service = test.node.launch("snlua", "exercise");
    test.executor.settle();
    test.tell(service, PackWriter().string("sleep_a_day").bytes(), {test.asker, 1});
    test.executor.run_for(25h);
    EXPECT_EQ(test.last_reply, "slept 86400.0 s");
}

TEST(LuaHost, ALoopOfTimersKeepsItsRateThoughEachRoundTakesTime) {
    LuaNode<SteppedNode> test;
    test.runtime.add_module("work", work, &test.clock);
    const Address service = test.node.launch("snlua", "ticker");
    test.executor.settle();
    for (const char* loop : {"sleeps", "timeouts"}) {
        test.tell(service, PackWriter().string(loop).bytes(), {test.asker, 1});
        test.executor.run_for(1min);
        EXPECT_EQ(test.last_reply, fmt::format("1000 {} took 1000 hundredths", loop));
    }
}

TEST(LuaHost, NoCallHangsWhileServicesAreBornCalledAndKilledOnManyWorkers) {
    LuaNode<ThreadedNode> test("12");
    const Address churn = test.node.launch("snlua", "churn");
    EXPECT_EQ(test.ask(churn, "run"), "all calls ended, some answered and some failed") << test.log().substr(0, 2000);
}

}  // namespace
}  // namespace skyloom::testing
