-- The rules of a transaction, applied to a script: where it may stop, and what a reply says about that.
-- A point is the number of a step, one more for the script's end, or 0 for "nothing stands".
local scripts = require "scripts"

local rules = {}

local CANNOT_BE_TAKEN_BACK = { save = true, call = true, send = true, donate_by_courier = true }
local WAITS = { sleep = true, refused_call = true }
local ONLY_READS = { peek = true, duplicate = true, score = true, save = true }

---@class Plan
---@field steps table[]
---@field ending string
---@field points table<integer, true> its commit points
---@field final integer the last of them
---@field needs_database boolean so an outage can fail it
---@field may_conflict boolean it can meet a conflict when it is too late to run it again

---@param id string
---@return Plan
function rules.plan(id)
	local plan, has_written = scripts.make(id), false
	local has_read, has_let_go = false, false
	plan.points, plan.final = {}, 0
	for index, outer in ipairs(plan.steps) do
		local commits = has_written and WAITS[outer.kind]
		for _, step in ipairs(outer.steps or { outer }) do
			commits = commits or CANNOT_BE_TAKEN_BACK[step.kind]
			has_written = has_written or scripts.WRITES[step.kind] and not outer.fails
			plan.needs_database = plan.needs_database or scripts.WRITES[step.kind] or ONLY_READS[step.kind]
			-- A write checks whatever was read before a wait.
			local writes = scripts.WRITES[step.kind] or step.kind == "duplicate"
			local checks = step.kind == "donate_slowly" or has_let_go and writes
			plan.may_conflict = plan.may_conflict or checks and (plan.final > 0 or commits) or step.kind == "donate_by_courier"
			has_read = has_read or step.kind == "peek" or scripts.WRITES[step.kind]
		end
		has_let_go = has_let_go or has_read and WAITS[outer.kind]
		if commits then
			plan.points[index], plan.final = true, index
			has_written, has_read, has_let_go = false, false, false
		end
	end
	if plan.ending == "ok" then plan.points[#plan.steps + 1], plan.final = true, #plan.steps + 1 end
	return plan
end

function rules.is_kept_savepoint(step) return step.steps and not step.fails or step.kind == "donate_by_courier" end

---Calls `visit` with each step that stands once the unit has committed at `point`.
function rules.each_step(plan, point, visit)
	for index = 1, math.min(point, #plan.steps) do
		local outer = plan.steps[index]
		for _, step in ipairs(outer.fails and {} or outer.steps or { outer }) do visit(step) end
	end
end

---@param plan Plan
---@param had_outage boolean
---@return boolean
function rules.may_fail(plan, had_outage) return plan.may_conflict or had_outage and plan.needs_database end

---Whether the client may rely on what the reply tells of. Only a good reply can say that it is unconfirmed.
function rules.is_acknowledgement(reply)
	if not reply then return false end
	if reply.ok then return not reply.unconfirmed end
	return not reply.after_outage
end

---@param plan Plan
---@param reply? table
---@param point integer how far the command is stored
---@param is_at_end boolean nothing is stored after it, so the crash may have cut it short
---@param had_outage boolean
---@return string? fault
function rules.judge_command(plan, reply, point, is_at_end, had_outage)
	local code = reply and (reply.ok and "ok" or reply.error.code)
	local planned = plan.ending == "ok" and "ok" or plan.ending == "refuse" and "planned" or "internal"
	local may_fail = rules.may_fail(plan, had_outage) and code ~= "ok" and code ~= "planned"
	if code and code ~= planned and not may_fail then return "the reply should be " .. planned end
	if code == "unavailable" and point > 0 then return "a command that changed nothing is stored" end
	if point == plan.final or may_fail then return nil end
	if rules.is_acknowledgement(reply) then return "an acknowledged command is not stored" end
	if not is_at_end then return "a command is not stored, and a later one is" end
end

return rules
