-- Each command, letter and hook runs the script of its id. It notes in the state's trail how far it has come and what
-- it has read, so a stored trail tells the model which units to run, and in which order.
local skynet = require "skynet"
local agent = require "skyloom.agent"
local db = require "skyloom.db"
local edits = require "edits"
local leaderboards = require "skyloom.leaderboards"
local plain = require "plain"
local scripts = require "scripts"
local service = require "skyloom.service"

local board = leaderboards.board("spent", { keep = "sum" })
local PLANNED = {}
local loads = 0

local function pay(player, gold) player.state.gold = player.state.gold - gold end
local function as_it_is(value) return value end
local function refused_call() assert(not pcall(service.call, ".courier", "refuse")) end

local run = {}

function run.edit(player, step) edits[step.edit](player.state.things, step.a, step.b, as_it_is) end
function run.push(player, step) player:push("told", step.id) end
function run.save(player) player:save() end
function run.sleep(_, step) skynet.sleep(step.which - 1) end
function run.call(_, step, entry) service.call(".courier", "deliver", entry.kind == "command" and step.id) end
function run.send(_, step, entry) service.send(".courier", "deliver", entry.kind == "command" and step.id) end
run.refused_call = refused_call

function run.post(player, step)
	player:post(step.to, "gift", { id = step.id, gold = step.gold }, step.delay > 0 and step.delay or nil)
	pay(player, step.gold)
end

function run.score(player, step)
	pay(player, step.gold)
	board:submit(player.id, step.gold)
end

function run.donate(player, step)
	pay(player, step.gold)
	db.set("fund" .. step.which, (db.get("fund" .. step.which) or 0) + step.gold)
end

function run.donate_slowly(player, step)
	local fund = db.get("fund" .. step.which) or 0
	if step.gold % 2 == 0 then skynet.sleep(1) else refused_call() end
	db.set("fund" .. step.which, fund + step.gold)
	pay(player, step.gold)
end

---It may meet a conflict after the call, and before the commit point that the call owes.
function run.donate_by_courier(player, step, entry)
	local fund = db.get("fund" .. step.which) or 0
	skynet.sleep(1)
	db.transaction(function()
		entry.kept = step.id
		pay(player, step.gold)
		run.call(player, step, entry)
		db.set("fund" .. step.which, fund + step.gold)
	end)
end

function run.peek(_, step, entry) entry.seen[step.id] = db.get("fund" .. step.which) or 0 end

---Takes what is in a box, or else fills it.
function run.swap(player, step, entry)
	local found = db.get("box" .. step.which)
	db.set("box" .. step.which, not found and step.gold or nil)
	pay(player, found and -found or step.gold)
	entry.seen[step.id] = found
end

function run.list(player, step)
	pay(player, step.gold)
	db.execute("INSERT INTO lots VALUES (?, ?)", step.id, step.gold)
end

function run.buy(player, step, entry)
	local lot = db.query("SELECT id, gold FROM lots ORDER BY gold DESC, id LIMIT 1")[1]
	db.execute("DELETE FROM lots WHERE id = ?", lot and lot.id or "")
	pay(player, lot and -lot.gold or 0)
	entry.seen[step.id] = lot
end

function run.bet(player, step)
	db.execute("UPDATE pots SET gold = gold + ? WHERE id = ?", step.gold, step.which)
	pay(player, step.gold)
end

function run.duplicate() assert(not pcall(db.execute, "INSERT INTO pots VALUES (3, 5), (1, 5)")) end

function run.savepoint(player, step, entry)
	local ok, failure = pcall(db.transaction, function()
		entry.kept = step.id
		for _, inner in ipairs(step.steps) do run[inner.kind](player, inner, entry) end
		if step.fails then error(PLANNED) end
	end)
	if not ok and failure ~= PLANNED then error(failure, 0) end
end

local function play(player, kind, id, gold)
	if not player.load then
		loads = loads + 1
		player.load = skynet.self() << 20 | loads
	end
	local state, script = player.state, scripts.make(id)
	local entry = { kind = kind, id = id, gold = gold, load = player.load, at = skynet.now(), seen = {} }
	state.units, state.gold = state.units + 1, state.gold + gold
	state.trail[state.units] = entry
	for index, step in ipairs(script.steps) do
		entry.reached = index
		run[step.kind](player, step, entry)
	end
	entry.reached = #script.steps + 1
	-- A letter is tried until it is taken, so its handler fails only at times.
	local ending = kind == "letter" and math.random(2) == 1 and "ok" or script.ending
	if ending == "refuse" then agent.refuse "planned" end
	if ending == "raise" then error "a planned error" end
	if ending == "unstorable" then state.things.house.planned = print end
	return state.units
end

local function hook(player) play(player, "hook", "hook" .. math.random(1 << 50), 0) end

local command = {}

function command.play(player, args)
	local trail = player.state.trail
	for number = args.audited, args.audited - 30, -1 do trail[number] = nil end
	return { units = play(player, "command", args.id, 0) }
end

---It changes nothing.
function command.look(player, args)
	local state, fund = player.state, args.fund and (db.get "fund1" or 0)
	return { units = state.units, digest = tostring(plain.digest { state.gold, state.things }), fund = fund }
end

agent.start {
	commands = command,
	mail = { gift = function(player, gift) play(player, "letter", gift.id, gift.gold) end },
	on_returned = function(player, _, gift) play(player, "letter", gift.id, gift.gold) end,
	on_login = hook,
	on_logout = hook,
}
