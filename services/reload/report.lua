-- One service's report of a reload.
local MOST_LINES = 100

---@class skyloom.reload.Lines
---@field [integer] string
---@field more integer how many did not fit

---@class skyloom.reload.Report
---@field changes skyloom.reload.Lines what the reload does
---@field notes skyloom.reload.Lines what it leaves undone
---@field failures skyloom.reload.Lines what raised after the new code was in place
---@field private known table<string, true>
local Report = {}
Report.__index = Report

---@return skyloom.reload.Report
function Report.new()
	return setmetatable({ changes = { more = 0 }, notes = { more = 0 }, failures = { more = 0 }, known = {} }, Report)
end

---@private
---@param lines skyloom.reload.Lines
---@param format string
function Report:add(lines, format, ...)
	local line = format:format(...)
	if self.known[line] then return end
	self.known[line] = true
	if #lines < MOST_LINES then lines[#lines + 1] = line else lines.more = lines.more + 1 end
end

---@param format string
function Report:change(format, ...) self:add(self.changes, format, ...) end

---@param format string
function Report:note(format, ...) self:add(self.notes, format, ...) end

---@param format string
function Report:fail(format, ...) self:add(self.failures, format, ...) end

---@return table what is sent
function Report:plain() return { changes = self.changes, notes = self.notes, failures = self.failures } end

return Report
