#include <gmock/gmock.h>

#include <functional>
#include <thread>

#include "framework/lua/vm/internals/frozen.h"
#include "framework/lua/vm/internals/functions.h"
#include "framework/lua/vm/internals/holds.h"
#include "framework/lua/vm/internals/journal.h"
#include "framework/lua/vm/internals/update.h"
#include "framework/lua/vm/internals/view.h"

namespace skyloom::lua {
namespace {

using ::testing::HasSubstr;

/// A bare state, whose allocations fail while `allowed` is zero.
struct State {
    explicit State(bool is_generational = true) {
        holds.attach(L);
        luaL_openlibs(L);
        if (is_generational) lua_gc(L, LUA_GCGEN, 0, 0);
    }
    ~State() { lua_close(L); }

    static void* allocate(void* self, void* block, std::size_t old_size, std::size_t size) {
        if (size == 0) return std::free(block), nullptr;
        int& allowed = static_cast<State*>(self)->allowed;
        if (size > (block != nullptr ? old_size : 0) && allowed >= 0 && (allowed == 0 || allowed-- == 0))
            return nullptr;
        return std::realloc(block, size);
    }

    /// The error, or nothing.
    std::string call(int arguments) const {
        const bool failed = lua_pcall(L, arguments, 0, 0) != LUA_OK;
        std::string error = failed ? lua_tostring(L, -1) : "";
        lua_settop(L, 0);
        return error;
    }

    std::string run(const char* source) const { return luaL_loadstring(L, source), call(0); }

    RegionPtr freeze(const char* source) const {
        EXPECT_EQ(luaL_dostring(L, source), LUA_OK);
        auto region = std::make_shared<const Region>(L, Region::Options{"items"});
        lua_settop(L, 0);
        return region;
    }

    void give(const RegionPtr& region) const {
        push_frozen(L, region);
        lua_setglobal(L, "items");
    }

    /// Sets the globals `state`, from the source, and `journal`.
    Journal watch(const char* source) const {
        age_of(L) = 2;
        EXPECT_EQ(luaL_dostring(L, "holder = {} return holder, 'state', {}"), LUA_OK);
        Journal journal = Journal::push_new(L, 1, 2, 3, [](lua_State* /*writer*/) {});
        lua_setglobal(L, "journal");
        EXPECT_EQ(luaL_dostring(L, source), LUA_OK);
        lua_setglobal(L, "state");
        lua_settop(L, 0);
        EXPECT_EQ(run("holder.state = state"), "");
        journal.accept(true);
        return journal;
    }

    std::string undo() const {
        const lua_CFunction undo_all = [](lua_State* inner) { return Journal::at(inner, 1).undo(0), 0; };
        lua_pushcfunction(L, undo_all);
        lua_getglobal(L, "journal");
        return call(1);
    }

    int allowed = -1;
    Holds holds;
    lua_State* L = lua_newstate(allocate, this);
};

/// Every function of the C API that writes to a table, each with a key that is there and one that is not.
std::vector<lua_CFunction> c_writes() {
    return {
        [](lua_State* L) { return lua_pushinteger(L, 9), lua_setfield(L, 1, "gold"), 0; },
        [](lua_State* L) { return lua_pushinteger(L, 9), lua_setfield(L, 1, "gems"), 0; },
        [](lua_State* L) { return lua_pushinteger(L, 9), lua_seti(L, 1, 1), 0; },
        [](lua_State* L) { return lua_pushinteger(L, 9), lua_seti(L, 1, 2), 0; },
        [](lua_State* L) { return lua_pushinteger(L, 9), lua_rawseti(L, 1, 1), 0; },
        [](lua_State* L) { return lua_pushinteger(L, 9), lua_rawseti(L, 1, 2), 0; },
        [](lua_State* L) { return lua_pushinteger(L, 9), lua_rawsetp(L, 1, L), 0; },
        [](lua_State* L) { return lua_pushinteger(L, 1), lua_pushnil(L), lua_settable(L, 1), 0; },
        [](lua_State* L) { return lua_pushboolean(L, 1), lua_pushinteger(L, 9), lua_settable(L, 1), 0; },
        [](lua_State* L) { return lua_pushinteger(L, 1), lua_pushnil(L), lua_rawset(L, 1), 0; },
        [](lua_State* L) { return lua_pushboolean(L, 1), lua_pushinteger(L, 9), lua_rawset(L, 1), 0; },
        [](lua_State* L) { return lua_newtable(L), lua_setmetatable(L, 1), 0; },
    };
}

TEST(Journal, SeesEveryWriteOfTheCApi) {
    for (const lua_CFunction write : c_writes()) {
        const State state;
        const Journal journal = state.watch("return { 7, gold = 5 }");
        lua_pushcfunction(state.L, write);
        lua_getglobal(state.L, "state");
        ASSERT_EQ(state.call(1), "");
        EXPECT_EQ(journal.size(), 1);
        ASSERT_EQ(state.undo(), "");
        EXPECT_EQ(state.run("assert(state[1] == 7 and state.gold == 5 and not getmetatable(state)) "
                            "assert(next(state, next(state, (next(state)))) == nil)"),
                  "");
    }
}

TEST(Journal, AnAllocationThatFailsAnywhereInTheWritesOrTheUndoLosesNothing) {
    int failed_writes = 0;
    int failed_undos = 0;
    for (int allowed = 0; failed_writes == allowed; ++allowed) {
        State state(allowed % 2 == 0);
        ASSERT_EQ(state.run("row = { 1, name = { 'of a module' } }"), "");
        state.watch("local bag = {} for id = 1, 32 do bag['old' .. id] = { id } end return { bag = bag }");
        luaL_loadstring(state.L, R"(
            for id = 1, 32 do state.bag['old' .. id][1] = -id state.bag['old' .. id] = nil end
            for id = 1, 60 do
                state.bag[-id * id] = { {}, row } state.bag[-id * id][1].x = 1 state.bag[-(id - 8) * (id - 8)] = nil
            end
            setmetatable(state.bag, {}))");
        state.allowed = allowed;
        failed_writes += state.call(0).empty() ? 0 : 1;
        for (state.allowed = 0; !state.undo().empty(); state.allowed = 1) ++failed_undos;
        state.allowed = -1;
        ASSERT_EQ(state.run(R"(
            local count = 0
            for key, item in pairs(state.bag) do count = count + 1 assert(key == 'old' .. item[1]) end
            assert(count == 32 and not getmetatable(state.bag)))"),
                  "")
            << allowed;
    }
    EXPECT_GT(failed_writes, 100);
    EXPECT_GT(failed_undos, 10);
}

TEST(FrozenTable, RefusesEveryWriteOfTheCApi) {
    const State state;
    state.give(state.freeze("return { 7, gold = 5 }"));
    for (const lua_CFunction write : c_writes()) {
        lua_pushcfunction(state.L, write);
        lua_getglobal(state.L, "items");
        EXPECT_THAT(state.call(1), HasSubstr("shared table: change a copy"));
    }
}

TEST(FrozenTable, IsFreedByTheFirstFullCycleThatDoesNotReachIt) {
    for (const bool is_generational : {true, false}) {
        for (const char* keep : {"kept = items.row", "kept = { [items.row] = 1 }", "kept = setmetatable({}, items.row)",
                                 "kept = items.cost", "local row = items.row kept = function() return row end",
                                 "kept = coroutine.wrap(function(_) coroutine.yield() end) kept(items.row)",
                                 "kept = {} weak[kept] = items.row",
                                 "local row = items.row setmetatable({}, { __gc = function() kept = row end })"}) {
            const State state(is_generational);
            RegionPtr region = state.freeze("return { row = { 'a name' }, cost = function() return 'a cost' end }");
            state.give(region);
            const std::weak_ptr<const Region> watched = std::exchange(region, nullptr);
            ASSERT_EQ(state.run("weak = setmetatable({ [items] = items }, { __mode = 'k' })"), "");
            ASSERT_EQ(state.run(keep), "");
            ASSERT_EQ(state.run("items = nil collectgarbage() collectgarbage()"), "");
            EXPECT_FALSE(watched.expired()) << keep;
            ASSERT_EQ(state.run("kept = nil collectgarbage() assert(next(weak) == nil)"), "");
            EXPECT_TRUE(watched.expired()) << keep;
        }
    }
}

TEST(FrozenTable, AStringOfItKeepsOneBlockOfTextAndNoTable) {
    const State state;
    RegionPtr region = state.freeze("local names = {} for id = 1, 20000 do names[id] = 'name ' .. id end return names");
    state.give(region);
    const std::vector<std::weak_ptr<const void>> blocks(region->text().begin(), region->text().end());
    const auto kept = [&] { return std::ranges::count(blocks, false, &std::weak_ptr<const void>::expired); };
    const std::weak_ptr<const Region> tables = std::exchange(region, nullptr);
    EXPECT_GT(kept(), 5);
    ASSERT_EQ(state.run("name, items = items[9000] collectgarbage() assert(name == 'name 9000')"), "");
    EXPECT_TRUE(tables.expired());
    EXPECT_EQ(kept(), 1);
    ASSERT_EQ(state.run("name = nil collectgarbage()"), "");
    EXPECT_EQ(kept(), 0);
}

TEST(FrozenTable, AnUpdateWithNothingNewDoesNotReadTheHeapAgain) {
    const State state;
    state.give(state.freeze("return { removed = {} }"));
    ASSERT_EQ(state.run("kept = items.removed"), "");
    const RegionPtr latest = state.freeze("return {}");
    EXPECT_GT(replace_versions(state.L, std::span(&latest, 1)), 0);
    EXPECT_EQ(replace_versions(state.L, std::span(&latest, 1)), 0);
}

TEST(View, ReadsStayRightWhenAnyAllocationFails) {
    for (int allowed = 0, failures = 0; failures == allowed; ++allowed) {
        State state(allowed % 2 == 0);
        push_frozen(state.L,
                    state.freeze("local rows = {} for id = 1, 9 do rows[id] = { { 'no ' .. id } } end return rows"));
        push_view(state.L, -1);
        lua_setglobal(state.L, "rows");
        const char* source = "for id, row in pairs(rows) do assert(row[1][1] == 'no ' .. id and row == rows[id]) end";
        lua_settop(state.L, 0);
        luaL_loadstring(state.L, source);
        state.allowed = allowed;
        const std::string error = state.call(0);
        state.allowed = -1;
        ASSERT_THAT(error, ::testing::AnyOf("", "not enough memory"));
        failures += error.empty() ? 0 : 1;
        ASSERT_EQ(state.run(source), "");
    }
}

// Under AddressSanitizer, a version that is let go of too early is a use after free.
TEST(FrozenTable, VersionsSurviveBeingMovedAboutBetweenTheCollectorsSteps) {
    for (const bool is_generational : {true, false}) {
        const State state(is_generational);
        ASSERT_EQ(state.run("math.randomseed(3) boxes = {} for at = 1, 300 do boxes[at] = {} end"), "");
        for (int version = 0; version < 300; ++version) {
            const RegionPtr region = state.freeze("return { { 'row ' .. math.random(1e9) } }");
            state.give(region);
            if (version % 50 == 0) replace_versions(state.L, std::span(&region, 1));
            ASSERT_EQ(state.run(R"(
                boxes[math.random(300)][1], items = math.random(2) == 1 and items[1] or items[1][1]
                for _ = 1, 40 do
                    local from, to = boxes[math.random(300)], boxes[math.random(300)]
                    from[1], to[1] = to[1], from[1]
                    assert((type(to[1]) == 'table' and to[1][1] or to[1] or 'row 0'):find '^row %d+$')
                    if math.random(4) == 1 then collectgarbage(math.random(30) == 1 and 'collect' or 'step') end
                end)"),
                      "");
        }
    }
}

// Under ThreadSanitizer, any read that writes is a race.
TEST(Region, ThreadsReadOneTableAndRunOneChunkAtOnce) {
    const State maker;
    const RegionPtr items = maker.freeze(R"(
        local spare = {} for at = 1, 9 do spare[at] = at end
        return { spare = spare, holes = { 1, nil, 3, nil }, class = { __index = { speed = 2 } }, long = ('x'):rep(99) })");
    luaL_loadstring(maker.L, R"(
        for round = 1, 200 do
            local object = setmetatable({ [items.long] = 1, ['a constant that is long enough not to be interned'] = 2 }, items.class)
            object.age = object.speed + #object + #items.spare + #items.holes + (items.spare[12] or 0)
            assert(object.age == 14 and object ~= setmetatable({}, items.class) and load 'while false do end')
            for key, value in pairs(items) do object[key .. round] = value end
            collectgarbage(round % 20 == 0 and 'collect' or 'step')
        end)");
    lua_pushliteral(maker.L, "worker.lua");
    const auto code = std::make_shared<const Region>(maker.L);
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int number = 0; number < 4; ++number) {
        threads.emplace_back([&, number] {
            const State state(number % 2 == 0);
            state.give(items);
            // Meanwhile the pool of names grows.
            const std::string names = "local all = {} for at = 1, 3000 do all[at] = ('%q'):format('n" +
                                      std::to_string(number) +
                                      "_' .. at) end return load('return {' .. table.concat(all, ',') .. '}')";
            EXPECT_EQ(luaL_dostring(state.L, names.c_str()), LUA_OK);
            lua_pushliteral(state.L, "names.lua");
            const Region pooled(state.L);
            push_chunk(state.L, code);
            EXPECT_EQ(state.call(0), "");
        });
    }
}

}  // namespace
}  // namespace skyloom::lua
