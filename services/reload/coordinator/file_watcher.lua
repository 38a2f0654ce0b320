-- Reloads files as they are saved. It asks the file system in a loop, which also works on the mounts of containers and
-- virtual machines, where no change is announced.
local skynet = require "skynet"
local code = require "skyloom.internal.loading.code"
local files = require "skyloom.internal.reload.files"
local logger = require "skyloom.internal.api.logger"
local reload = require "skyloom.internal.reload.coordinator.run"

-- In hundredths of a second. A game with many files is looked at less often.
local SHORTEST_PAUSE, FILES_PER_HUNDREDTH, SETTLING, BEFORE_RETRY = 4, 100, 2, 100
-- An editor may move the old file away, or empty it, a moment before it writes the new one.
local LOOKS_AT_A_GAP = 25

---@type table<string, string|false>
local stamps = {}
---@type table<string, true> those that have changed since the last reload that was applied
local saved = {}
---@type string[]
local sought = {}

---@return boolean has_changed, integer count
local function look()
	local paths, fresh, has_changed = reload.paths(), {}, false
	table.move(sought, 1, #sought, #paths + 1, paths)
	for _, path in ipairs(paths) do
		local stamp = code.stamp(path) or false
		fresh[path] = stamp
		if stamp ~= (stamps[path] or false) then has_changed, saved[path] = true, true end
	end
	stamps = fresh
	return has_changed, #paths
end

---Waits until the files have stopped changing.
local function settle()
	for _ = 1, LOOKS_AT_A_GAP do
		skynet.sleep(SETTLING)
		local is_whole = not look()
		for path in pairs(saved) do
			is_whole = is_whole and stamps[path] and not files.is_empty(path)
		end
		if is_whole then return end
	end
end

return function()
	local complaint, is_due = nil, false
	while true do
		local has_changed, count = look()
		if has_changed or is_due then
			settle()
			local ok, outcome = pcall(reload.run, { seconds = reload.PATIENCE, only = saved })
			if not ok then
				outcome = { succeeded = false, text = "reload failed: " .. tostring(outcome), is_refused = true, sought = {} }
			end
			local tell = outcome.succeeded and skynet.error or logger.warn
			if not outcome.is_idle and outcome.text ~= complaint then tell(outcome.text) end
			complaint, is_due, sought = outcome.is_refused and outcome.text, outcome.is_busy, outcome.sought
			if not outcome.is_refused then saved = {} end
		end
		skynet.sleep(is_due and BEFORE_RETRY or math.max(SHORTEST_PAUSE, count // FILES_PER_HUNDREDTH))
	end
end
