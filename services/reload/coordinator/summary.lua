-- Combines the reports of all the services into one text.
local skynet = require "skynet"
local services = require "skyloom.internal.api.services"
local sorted_keys = require "skyloom.internal.kit.sorted_keys"
local time = require "skyloom.internal.kit.time"

local MOST_LINES = { refusals = 20, failures = 20, notes = 200, changes = 30 }
local PREFIXES = { refusals = "", failures = "error: ", notes = "note: ", changes = "" }
local MOST_NAMES = 3

---@class skyloom.reload.Summary
---@field paths table<string, true>
---@field services table<integer, true>
---@field tried string[]
---@field is_applied? boolean
---@field is_busy? boolean
---@field refusals string[]
---@field private lists table<string, string[]>
---@field private reporters table<string, integer[]> the services that have reported each line
---@field private left_out table<string, integer>
---@field private is_dry? boolean
---@field private began number
local Summary = {}
Summary.__index = Summary

---@param is_dry? boolean
---@return skyloom.reload.Summary
function Summary.new(is_dry)
	local self = { paths = {}, services = {}, tried = {}, reporters = {}, left_out = {}, is_dry = is_dry, refusals = {} }
	self.lists, self.began = { refusals = self.refusals, failures = {}, notes = {}, changes = {} }, time.now()
	return setmetatable(self, Summary)
end

---@param kind "refusals"|"failures"|"notes"|"changes"
---@param line string
---@param address? integer
function Summary:add(kind, line, address)
	if not self.reporters[line] then
		self.reporters[line] = {}
		table.insert(self.lists[kind], line)
	end
	if address then table.insert(self.reporters[line], address) end
end

---@param report table<string, skyloom.reload.Lines>
---@param address integer
function Summary:add_report(report, address)
	for kind, lines in pairs(report) do
		for _, line in ipairs(lines) do self:add(kind, line, address) end
		self.left_out[kind] = math.max(self.left_out[kind] or 0, lines.more or 0)
	end
end

---@param names string[]
---@return string
local function some_of(names)
	local text = table.concat(names, ", ", 1, math.min(#names, MOST_NAMES))
	return #names > MOST_NAMES and ("%s and %d more"):format(text, #names - MOST_NAMES) or text
end

---@private
---@return string
function Summary:headline()
	local paths, count = sorted_keys(self.paths), 0
	for _ in pairs(self.services) do count = count + 1 end
	if #self.refusals > 0 and not self.is_applied then return "reload failed, and nothing has changed" end
	if #paths == 0 then return self.lists.notes[1] and "nothing to reload" or "nothing to reload: no file has changed" end
	local what = ("%s in %d service%s"):format(some_of(paths), count, count == 1 and "" or "s")
	if self.is_dry then return "would reload " .. what end
	local text = ("reloaded %s (%d ms)"):format(what, math.floor((time.now() - self.began) * 1000))
	return #self.refusals > 0 and text .. ", but not in some that started meanwhile" or text
end

---@return skyloom.reload.Outcome
function Summary:outcome()
	local is_refused = #self.refusals > 0 and not self.is_applied
	local lines, running = { self:headline() }, nil
	for _, kind in ipairs(is_refused and { "refusals" } or { "changes", "notes", "failures", "refusals" }) do
		local list = self.lists[kind]
		table.sort(list)
		for index = 1, math.min(#list, MOST_LINES[kind]) do
			local names = {}
			for place, address in ipairs(kind ~= "changes" and self.reporters[list[index]] or {}) do
				running = running or services.list()
				local label = running[address] and running[address].label:match "^snlua (%S+)" or "ended"
				names[place] = label .. " " .. skynet.address(address)
			end
			table.sort(names)
			lines[#lines + 1] = "  " .. PREFIXES[kind] .. list[index] .. (#names > 0 and " [" .. some_of(names) .. "]" or "")
		end
		local more = math.max(#list - MOST_LINES[kind], 0) + (self.left_out[kind] or 0)
		if more > 0 then lines[#lines + 1] = ("  and %d more %s"):format(more, kind) end
	end
	-- Paths are shown relative to the game's folder.
	local folder = services.config_folder():gsub("/%.?$", ""):gsub("%p", "%%%0")
	local text = table.concat(lines, "\n"):gsub("%f[%S]" .. folder .. "/", "")
	return {
		succeeded = #self.refusals == 0 and #self.lists.failures == 0,
		text = text,
		is_idle = #lines == 1 and next(self.paths) == nil,
		is_refused = #self.refusals > 0,
		is_busy = self.is_busy,
		tried = self.tried,
	}
end

return Summary
