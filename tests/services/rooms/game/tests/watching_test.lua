local opening = require "opening"
local rooms = require "skyloom.rooms"
local test = require "skyloom.test"

---@return table ada, function after runs code in the room, and lets a tick pass
local function watch(setup)
	local room, inside = opening.open(setup)
	return opening.seat(room), function(code)
		local result = inside(code)
		test.advance(0.02)
		return result
	end
end

test.case("a table stays itself in an entity, and a write through any reference is sent", function()
	local ada, after = watch [[room.flag = { colour = "red" }
		room:spawn { flag = room.flag } room:spawn { flags = { room.flag, room.flag } }]]
	test.truthy(after 'room.flag.colour = "blue" return room.entities[1].flag == room.flag')
	local blue = { colour = "blue" }
	test.equal(ada.room.entities, { { id = 1, flag = blue }, { id = 2, flags = { blue, blue } } })
	after 'room:remove(room.entities[1]) rawset(room.flag, "colour", "green")'
	test.equal(ada.room.entities[2].flags[2].colour, "green")
end)

test.case("the table library's writes are sent", function()
	local ada, after = watch "room.state.list = { 3, 1, 2 }"
	after "table.sort(room.state.list) table.insert(room.state.list, 1, 0) room.state.list[5.0] = 4"
	test.equal(ada.room.state.list, { 0, 1, 2, 3, 4 })
	after "table.remove(room.state.list, 2) table.move({ 7 }, 1, 1, 1, room.state.list)"
	test.equal(ada.room.state.list, { 7, 2, 3, 4 })
	after "room.state.list[2] = nil"
	test.equal(ada.room.state.list, { ["1"] = 7, ["3"] = 3, ["4"] = 4 })
end)

test.case("an equal table in the place of another sends nothing", function()
	local room, inside = opening.open "function rules.on_tick() room.state.top = { { name = 'Ada', score = 1 } } end"
	opening.seat(room)
	test.advance(1)
	test.equal({ rooms.stats(room.id).frames, inside "return #room.state.top" }, { 1, 1 })
end)

test.case("a table that has left may hold anything", function()
	local ada, after = watch "room.state.bag = { n = 1 } room:spawn { x = 0, y = 0 }"
	after [[local bag, entity = room.state.bag, room.entities[1]
		bag.call, bag.self, entity.call = print, bag, print
		room.state.bag = nil room:remove(entity)]]
	test.equal({ ada.room.state, ada.room.entities }, { {}, {} })
end)

test.case("a table and its child can change places", function()
	local ada, after = watch "room.state.top = { name = 'parent', below = { name = 'child' } }"
	after [[local parent = room.state.top local child = parent.below
		child.below, parent.below, room.state.top = parent, nil, child]]
	test.equal(ada.room.state.top, { name = "child", below = { name = "parent" } })
end)

test.case("entities can be each other's private targets", function()
	local ada, after = watch "rules.private = { 'target' } room:spawn { name = 'mine' } room:spawn { name = 'rival' }"
	after(("local a, b = table.unpack(room.entities) a.owner, a.target, b.target = %d, b, a"):format(ada.id))
	test.equal(ada.room.entities[1].target, { id = 2, name = "rival" })
	after "room.entities[2].name = 'friend'"
	test.equal(ada.room.entities[1].target.name, "friend")
end)

test.case("the room's tables can be replaced, and an entity taken out by hand", function()
	local ada, after = watch "room.state.old = 1 room:spawn { x = 0, y = 0 } room:spawn {} room:spawn {}"
	test.equal(after "room.state, room.entities[1] = { new = 1 }, nil return #room:near(0, 0, 1)", 0)
	test.equal({ ada.room.state, ada.room.entities }, { { new = 1 }, { [2] = { id = 2 }, [3] = { id = 3 } } })
	after "room.entities = { [3] = room.entities[3] } room.state.new = 2"
	test.equal({ ada.room.state, ada.room.entities }, { { new = 2 }, { [3] = { id = 3 } } })
end)

test.case("what a __pairs returns is sent whenever it changes", function()
	local ada = watch [[local function list() return next, { half = room.tick // 50 } end
		room.state.proxy = { inner = setmetatable({}, { __pairs = list }) }]]
	test.advance(1.2)
	test.equal(ada.room.state.proxy, { inner = { half = 2 } })
end)

test.case("a __pairs that a metatable gains hides what it leaves out", function()
	local ada, after = watch "room.class = {} room.state.box = setmetatable({ open = 1 }, room.class)"
	after "function room.class.__pairs(box) return next, { open = box.open } end room.state.box.shut = 2"
	test.equal(ada.room.state.box, { open = 1 })
end)

test.case("a large entity can change hands, and a field can be 100 deep", function()
	local room, inside = opening.open "room:spawn {}"
	local grow = "table.insert(room.entities[1], ('x'):rep(6 << 20))"
	local deepen = "room.state.deep = {} for _ = 2, 100 do room.state.deep = { room.state.deep } end"
	for _, code in ipairs { grow, grow, grow, "room.entities[1].owner = 99", deepen } do
		inside(code)
		test.advance(0.02)
	end
	test.truthy(rooms.find(room.id))
end)

test.case("a weak table stays weak, and a removed entity is collected", function()
	local ada, after = watch [[room.kept = { n = 1 }
		room.state.weak = setmetatable({ it = room.kept }, { __mode = "v" })
		room.probe = setmetatable({ room:spawn { x = 0, y = 0, bag = {} } }, { __mode = "v" })]]
	test.equal(ada.room.state.weak, { it = { n = 1 } })
	after "room:remove(room.entities[1]) room.state.weak.it = nil"
	after "room.state.weak.it, room.kept = {}, nil collectgarbage()"
	test.equal({ after "collectgarbage() return room.probe[1] == nil", ada.room.state.weak }, { true, {} })
end)

test.case("an entity follows the updates of shared tables", function()
	local sharedata, sharetable = require "skynet.sharedata", require "skynet.sharetable"
	sharedata.new("orc", { hp = 1 })
	sharetable.loadtable("elf", { stats = { hp = 1 } })
	local ada, after = watch [[room:spawn {
		orc = require("skynet.sharedata").query "orc", elf = require("skynet.sharetable").query("elf").stats }]]
	sharedata.update("orc", { hp = 2 })
	sharetable.loadtable("elf", { stats = { hp = 3 } })
	after "require('skynet.sharetable').update 'elf'"
	test.equal(ada.room.entities[1], { id = 1, orc = { hp = 2 }, elf = { hp = 3 } })
end)

test.case("a loop of writes and queries takes no more memory than one", function()
	local ada, after = watch "room:spawn { x = 0, y = 0 }"
	local growth = after [[local entity = room.entities[1]
		collectgarbage() local before = collectgarbage "count"
		for x = 1, 100000 do entity.x = x assert(room:near(x, 0, 0)[1]) end
		collectgarbage() return collectgarbage "count" - before]]
	test.truthy(growth < 20, growth)
	test.equal(ada.room.entities[1].x, 100000)
end)

for fault, code in pairs {
	["room.entities[1].bag.items[1] is a table that contains itself"] = "bag.items[1] = bag",
	["room.entities[1].bag.items[2] is a function"] = "bag.items[2] = print",
	["room.entities[1].bag has a key that is neither a string nor an integer"] = "bag[true] = 1",
	["room.entities[1].bag.name is not UTF-8"] = "bag.name = '\\xff'",
	["is nested more than 100 deep"] = "for _ = 1, 100 do bag.next = {} bag = bag.next end",
	["past the limit of 16 MiB"] = "local t = { ('x'):rep(9999) } for _ = 1, 40 do t = { t, t } end bag.all = t",
} do
	test.case("a nested write crashes the room: " .. fault, function()
		test.expect_error(fault)
		local ada, after = watch "room:spawn { bag = { items = {} } }"
		after("local bag = room.entities[1].bag " .. code)
		test.equal(ada:expect("sys.left").reason, "crashed")
	end)
end
