-- Watched tables and their journal.
local case = require "case"
local journal = require "skyloom.internal.vm.journal"
local sharetable = require "skynet.sharetable"
local skynet = require "skynet"

local function watched(root)
	local owner = journal.new()
	journal.watch(owner, root)
	return root, owner
end

case("random_writes_are_undone_as_a_plain_model_says_under_both_collectors", function()
	for _, collector in ipairs { "generational", "incremental" } do
		collectgarbage(collector)
		for seed = 1, 12 do require "journal_model"(journal, seed, 600) end
	end
	collectgarbage "generational"
end)

case("an_entry_has_the_table_the_key_and_the_old_value", function()
	local state, owner = watched { gold = 5, bag = { "sword" } }
	local class = {}
	state.gold, state.bag[2.0] = 4, "shield"
	setmetatable(state, class)
	setmetatable(state, nil)
	local entries = {}
	for number = 1, journal.size(owner) do
		local written, key, old = journal.entry(owner, number)
		entries[("%s %s"):format(key, old == class and "class" or old)] = written == state and "state" or written
	end
	case.equal(entries, { ["gold 5"] = "state", ["2 nil"] = state.bag, ["nil nil"] = "state", ["nil class"] = "state" })
	case.fails(journal.entry, owner, 5)
end)

case("a_write_that_changes_nothing_makes_no_entry", function()
	local state, owner = watched { gold = 1, zero = 0.0, name = "ann" }
	state.gold, state.name, state.absent = 1, "a" .. "nn", nil
	case.equal(journal.size(owner), 0)
	state.gold, state.zero = 1.0, -0.0
	case.equal(journal.size(owner), 2)
end)

case("a_refused_key_makes_no_entry", function()
	local state, owner = watched {}
	assert(case.fails(rawset, state, nil, 1):find "index is nil")
	assert(case.fails(function() state[0 / 0] = 1 end):find "index is NaN")
	case.equal(journal.size(owner), 0)
end)

case("newindex_runs_as_usual_and_what_it_writes_is_noted", function()
	local root, owner = watched { stats = { speed = 1 } }
	local proxy = setmetatable({}, { __newindex = root.stats })
	proxy.speed, proxy.armour = 2, 3
	setmetatable(root, { __newindex = function(self, key, value) rawset(self, key, value * 2) end })
	root.gold = 4
	root.gold = root.gold + 1
	case.equal(root, { stats = { speed = 2, armour = 3 }, gold = 9 })
	journal.undo(owner)
	case.equal({ root, getmetatable(root) }, { { stats = { speed = 1 } } })
end)

case("a_watched_metatable_gains_and_loses_its_events", function()
	local class, owner = watched {}
	local object = setmetatable({}, class)
	case.equal(object.name, nil)
	class.__index = { name = "wolf" }
	case.equal(object.name, "wolf")
	journal.clear(owner)
	class.__index = nil
	case.equal(object.name, nil)
	journal.undo(owner)
	case.equal(object.name, "wolf")
end)

case("a_table_has_one_journal_and_a_refusal_watches_nothing", function()
	local ann, anns = watched { bag = {} }
	local bo, bos = watched {}
	local parcel = { note = {}, contents = ann.bag }
	assert(case.fails(function() bo.parcel = parcel end):find "another owner")
	parcel.note.text = "hello"
	case.equal({ bo, journal.size(anns), journal.size(bos) }, { {}, 0, 0 })
end)

case("a_shared_table_may_be_stored_and_its_update_is_noted", function()
	sharetable.loadtable("rows", { { price = 1 } })
	local state, owner = watched { row = sharetable.query("rows")[1] }
	case.fails(function() state.row.price = 0 end)
	sharetable.loadtable("rows", { { price = 2 } })
	sharetable.update "rows"
	case.equal({ state.row.price, journal.size(owner) }, { 2, 1 })
end)

case("old_values_live_until_their_entries_go_and_a_journal_as_long_as_its_tables", function()
	local alive = setmetatable({}, { __mode = "v" })
	local state = { sword = {} }
	alive.sword, alive.owner = state.sword, select(2, watched(state))
	state.sword = nil
	collectgarbage()
	assert(alive.sword and alive.owner)
	journal.clear(alive.owner)
	collectgarbage()
	assert(not alive.sword and next(state) == nil)
end)

case("an_undo_works_at_the_memory_limit", function()
	local state, owner = watched {}
	for id = 1, 5000 do state["item" .. id] = id end
	journal.clear(owner)
	for key in pairs(state) do state[key] = nil end
	for id = 1, 4000 do
		state[-id] = true
		state[-id] = nil
	end
	collectgarbage()
	skynet.memlimit(math.floor(collectgarbage "count" * 1024) + 4096)
	journal.undo(owner)
	skynet.memlimit(0)
	case.equal({ state.item1, state.item5000, journal.size(owner) }, { 1, 5000, 0 })
end)

case.run()
