-- Watched tables and their journal.
local case = require "case"
local journal = require "skyloom.internal.vm.journal"
local sharetable = require "skynet.sharetable"
local skynet = require "skynet"
local values = require "skyloom.internal.wire.values"

journal.on_strays(function() end)

local function watched(root)
	local holder = {}
	local owner = journal.new(holder, "state", {})
	holder.state = root
	journal.accept(owner, true)
	return holder.state, owner, holder
end

local function commit(owner)
	local changes = values.changes(owner)
	assert(journal.accept(owner))
	return changes
end

-- Its tables are another handler's.
local function made_elsewhere(make)
	local made
	skynet.fork(function() made = make() end)
	skynet.yield()
	return made
end

case("random_writes_are_undone_and_stored_as_a_plain_model_says_under_both_collectors", function()
	local commits = 0
	for _, collector in ipairs { "generational", "incremental" } do
		collectgarbage(collector)
		for seed = 1, 6 do commits = commits + require "journal_model"(seed, 600) end
	end
	collectgarbage "generational"
	assert(commits > 500, commits)
end)

case("a_change_is_as_large_as_its_path_wherever_its_table_has_moved", function()
	local state, owner = watched { bag = {}, by_name = {} }
	for id = 1, 70000 do state.bag[id], state.by_name["item " .. id] = { count = 1 }, { count = 1 } end
	commit(owner)
	local stored, all = values.encode_state(state), {}
	for round = 1, 200 do
		state.by_name["more " .. round], state.by_name["item " .. round] = round, nil
		state.bag[69000 + round].count, state.by_name["item " .. 69000 + round].count = 2, 3
		all[round] = commit(owner)
		assert(#all[round] < 120)
	end
	case.equal(values.decode(values.apply(stored, table.concat(all))), state)
end)

case("a_value_that_cannot_be_stored_is_named_by_its_path_unless_it_has_left", function()
	local state, owner = watched { bag = { { gems = {} } } }
	local item = state.bag[1]
	for value, fault in pairs { [print] = "is a function", [state.bag] = "contains itself" } do
		item.gems.red = value
		assert(case.fails(values.changes, owner):find("state.bag%[1%].gems.red.* " .. fault))
		case.equal(journal.accept(owner), false)
	end
	item.gems.red = setmetatable({}, { __pairs = pairs, __newindex = print })
	assert(case.fails(values.changes, owner):find "gems.red is a proxy")
	item.gems.red, state.bag[1] = item, nil
	commit(owner)
	item.gems.blue = print
	case.equal(journal.size(owner), 0)
end)

case("the_depth_of_a_change_counts_from_the_state", function()
	local deepest, owner = watched {}
	for _ = 2, 100 do
		deepest.next = {}
		deepest = deepest.next
		commit(owner)
	end
	deepest.next = {}
	assert(case.fails(values.changes, owner):find "nested more than 100 deep")
end)

case("a_loop_that_writes_one_key_needs_no_more_and_more_entries", function()
	local state, owner = watched { count = 0 }
	state.count = -1
	local savepoint = journal.savepoint(owner)
	for count = 1, 100000 do state.count = count end
	assert(journal.size(owner) <= 4096)
	journal.undo(owner, savepoint)
	case.equal(state.count, -1)
end)

case("only_its_field_of_the_holder_is_watched", function()
	local state, owner, holder = watched { gold = 1 }
	holder.cache, holder.state = { print }, { gold = 2 }
	holder.cache[2] = print
	case.equal({ values.changes(owner) }, { values.encode_state { gold = 2 }, true })
	journal.undo(owner)
	assert(holder.state == state and #holder.cache == 2)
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
	commit(owner)
	class.__index = nil
	case.equal(object.name, nil)
	journal.undo(owner)
	case.equal(object.name, "wolf")
end)

case("a_table_is_copied_with_its_metatable_unless_this_handler_made_it", function()
	local class = { __index = { kind = "sword" } }
	local row = made_elsewhere(function() return setmetatable({ stats = { level = 1 } }, class) end)
	local ann, bo = watched { bag = {} }, watched {}
	local own = { row, row, ann.bag }
	bo.parcel = own
	own[1].stats.level, own[3][1] = 2, "gem"
	assert(bo.parcel == own and own[1].kind == "sword")
	case.equal({ row.stats.level, own[2].stats.level, ann.bag }, { 1, 1, {} })
end)

case("a_table_that_contains_itself_is_not_copied_and_later_writes_work", function()
	local ring = made_elsewhere(function() return {} end)
	ring.left, ring.right = ring, ring
	local state, owner = watched {}
	local parcel = { {}, ring }
	assert(case.fails(function() state.parcel = parcel end):find "contains itself")
	parcel[1].note, state.bag = "outside", {}
	case.equal({ state, journal.size(owner) }, { { bag = {} }, 1 })
end)

case("a_shared_table_is_copied_and_no_update_reaches_the_copy", function()
	sharetable.loadtable("rows", { { price = 1, tags = { "new" } } })
	local state = watched { row = sharetable.query("rows")[1] }
	state.row.tags[2] = "mine"
	sharetable.loadtable("rows", { { price = 2 } })
	sharetable.update "rows"
	case.equal(state.row, { price = 1, tags = { "new", "mine" } })
end)

case("old_values_live_until_their_entries_go_and_a_watched_table_is_never_weak", function()
	local alive = setmetatable({}, { __mode = "v" })
	local state = setmetatable({ sword = {}, shield = {} }, { __mode = "v" })
	alive.sword, alive.owner = state.sword, select(2, watched(state))
	state.sword = nil
	collectgarbage()
	assert(alive.sword and alive.owner)
	commit(alive.owner)
	collectgarbage()
	assert(not alive.sword and state.shield)
end)

case("an_undo_works_at_the_memory_limit", function()
	local state, owner = watched {}
	for id = 1, 5000 do state["item" .. id] = id end
	commit(owner)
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
