-- What a unit does, as data. Its id decides that, so the game and the model each make the same script.
local edits = require "edits"

local scripts = { PLAYERS = 5 }

-- A kind is as likely as it is frequent here.
local KINDS = {}
for kind in ([[
	edit edit edit edit edit edit edit edit edit edit push push post post score
	donate donate donate_slowly donate_by_courier swap peek list buy bet duplicate
	savepoint savepoint save sleep sleep call refused_call send
]]):gmatch "%S+" do KINDS[#KINDS + 1] = kind end

local ENDINGS = { "ok", "ok", "ok", "ok", "ok", "ok", "ok", "refuse", "refuse", "raise", "unstorable" }
local DELAYS = { 0, 0, 0, 0.02, 0.5 }

local function set_of(words)
	local set = {}
	for word in words:gmatch "%S+" do set[word] = true end
	return set
end

scripts.WRITES = set_of "donate donate_slowly donate_by_courier swap list buy bet"
local WAITS_AFTER_READING = set_of "donate_slowly donate_by_courier"
local NOT_IN_SAVEPOINT = set_of "savepoint save donate_by_courier"

---@param id string
---@return fun(count: integer): integer roll from 1 to `count`
local function dice_of(id)
	local state = 0xcbf29ce484222325
	for index = 1, #id do state = (state ~ id:byte(index)) * 0x100000001b3 end
	return function(count)
		state = state * 6364136223846793005 + 1442695040888963407
		return ((state ~ state >> 29) * 0xbf58476d1ce4e5b9 >> 33) % count + 1
	end
end

---A step's id is also that of the letter or the row that it makes.
---@param id string a letter's has a slash for each generation
---@return { steps: table[], ending: string }
function scripts.make(id)
	local roll, count, has_written = dice_of(id), 0, false
	local is_last_generation = id:find "/.*/"

	local function make_steps(length, is_inside)
		local steps = {}
		while #steps < length do
			local kind = KINDS[roll(#KINDS)]
			-- After a write, the wait would be a commit point, which ends the protection of what was read.
			local is_barred = WAITS_AFTER_READING[kind] and has_written or kind == "post" and is_last_generation
				or is_inside and NOT_IN_SAVEPOINT[kind]
			if not is_barred then
				count, has_written = count + 1, has_written or scripts.WRITES[kind]
				local step = { kind = kind, id = id .. "/" .. count, gold = roll(99), which = roll(2) }
				if kind == "edit" then
					step.edit, step.a, step.b = roll(#edits), roll(1000), roll(1000)
				elseif kind == "post" then
					step.to, step.delay = roll(scripts.PLAYERS + 1), DELAYS[roll(#DELAYS)] -- the last is nobody
				elseif kind == "savepoint" then
					step.steps, step.fails = make_steps(roll(3), true), roll(2) == 1
				end
				steps[#steps + 1] = step
			end
		end
		return steps
	end

	return { steps = make_steps(roll(id:find "/" and 3 or 8)), ending = ENDINGS[roll(#ENDINGS)] }
end

return scripts
