-- Deletes the seasons that are past a board's `history`. That cannot be undone, so it waits until the system clock has
-- run for long without a step: a clock that is wrong for a while, from the start too, makes a live season look old.
local timer = require "skyloom.timer"
local scores = require "skyloom.internal.leaderboards.scores"

local STEADY_SECONDS = 12 * 3600
-- A clock that is being slewed gains or loses less than this in that time.
local STEP_SECONDS = 60

local expiry = {}

---@type table<string, skyloom.internal.Season> the latest rules of each board that may have seasons to delete
local due = {}
local is_scheduled = false
local offset, steady_since = math.huge, 0

---@return number seconds until the clock is trusted
local function check_clock()
	local now = timer.now()
	local present = os.time() - now
	if math.abs(present - offset) > STEP_SECONDS then offset, steady_since = present, now end
	return steady_since + STEADY_SECONDS - now
end

---By this node's clock, whatever the caller's says.
---@param season skyloom.internal.Season of a board with a `history`
---@return integer starts_at
local function oldest_kept(season)
	local now, length = os.time(), season.ends_at - season.starts_at
	return now - (now - season.starts_at) % length - season.history * length
end

local function delete_due()
	while next(due) do
		local wait = check_clock()
		if wait > 0 then return timer.after(wait, delete_due) end
		local board, season = next(due)
		due[board] = nil
		-- A failure is logged, and the next load deletes what is left.
		pcall(scores.prune, board, oldest_kept(season))
	end
	is_scheduled = false
end

---Has the old seasons of that season's board deleted, once the clock is trusted.
---@param season skyloom.internal.Season
function expiry.schedule(season)
	if not season.history then return end
	due[season.board] = season
	if is_scheduled then return end
	is_scheduled = true
	timer.after(0, delete_due)
end

---Notes the clock and the board's rules at each request, since either may change while a deletion waits.
---@param season skyloom.internal.Season
---@return boolean is_expired whether the season is past its board's `history`
function expiry.observe(season)
	if due[season.board] then due[season.board] = season.history and season end
	if not season.history then return false end
	check_clock()
	return season.starts_at < oldest_kept(season)
end

return expiry
