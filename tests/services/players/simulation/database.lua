-- The case's own view of the database: what it holds, and triggers that make it fail.
local db = require "skyloom.db"
local leaderboards = require "skyloom.leaderboards"
local scripts = require "scripts"
local storage = require "skyloom.internal.db.storage"
local values = require "skyloom.internal.wire.values"

local board = leaderboards.board("spent", { keep = "sum" })

local database = {}

-- The statements that an outage can fail. The first also fails logins.
local FAULTS = {
	"UPDATE ON skyloom_saves",
	"INSERT ON skyloom_mail",
	"INSERT ON skyloom_values",
	"INSERT ON lots",
	"UPDATE ON pots",
}

function database.prepare_outages()
	db.execute "CREATE TABLE outage (faults BIGINT, rolls_back BIGINT)"
	db.execute "INSERT INTO outage VALUES (0, 0)"
	for index, statement in ipairs(FAULTS) do
		db.execute(([[CREATE TRIGGER outage%d BEFORE %s WHEN (SELECT faults & %d FROM outage) BEGIN
			SELECT CASE WHEN rolls_back THEN raise(ROLLBACK, 'an outage') ELSE raise(ABORT, 'an outage') END FROM outage;
		END]]):format(index, statement, 1 << index - 1))
	end
end

---Some kinds of statement fail from now on, either alone or with their whole transaction, as on a full disk.
function database.begin_outage()
	local faults = math.random((1 << #FAULTS) - 1)
	return pcall(db.execute, "UPDATE outage SET faults = ?, rolls_back = ?", faults, math.random(0, 1))
end

function database.end_outage() return pcall(db.execute, "UPDATE outage SET faults = 0") end

---Nobody may be logged in. It loads the states itself, since a login would run hooks and letters.
function database.read()
	local stored = { states = {}, letters = {}, keys = {}, lots = {}, pots = {}, scores = {} }
	for id = 1, scripts.PLAYERS do
		local ok, failure, _, bytes = storage.call("load_player", id)
		if not ok then error("the model differs: " .. failure, 0) end
		local entry = board:rank(id)
		stored.states[id], stored.scores[id] = values.decode(bytes), entry and entry.score
	end
	for _, row in ipairs(db.query "SELECT recipient, body FROM skyloom_mail") do
		local gift = values.decode(row.body)
		assert(gift.id, "the model differs: a score is counted, and still on its way")
		assert(not stored.letters[gift.id], "the model differs: a letter is stored twice")
		stored.letters[gift.id] = { to = row.recipient, gold = gift.gold }
	end
	for _, key in ipairs { "fund1", "fund2", "box1", "box2" } do stored.keys[key] = db.get(key) end
	for _, place in ipairs { "lots", "pots" } do
		for _, row in ipairs(db.query("SELECT id, gold FROM " .. place)) do stored[place][row.id] = row.gold end
	end
	return stored
end

return database
