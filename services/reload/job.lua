-- One reload in one service. `prepare` finds out whether it can be done, and changes nothing; `commit` does it.
local Rehearsal = require "skyloom.internal.reload.rehearsal"
local code = require "skyloom.internal.loading.code"
local files = require "skyloom.internal.reload.files"
local logger = require "skyloom.internal.api.logger"
local policy = require "skyloom.internal.reload.policy"

-- Above this, a canary skips its trial of the plan, which would be a noticeable pause.
local LARGE_HEAP_KIB = 4096

---@class skyloom.reload.Job
---@field edits skyloom.reload.Edit[] from the first plan on
---@field old skyloom.reload.Rehearsal
---@field new skyloom.reload.Rehearsal
---@field sides? skyloom.reload.Sides from the first plan on
---@field sources table<string, true> of all the game's files in this service
---@field kept table<string, table<string, function>> what `Plan` keeps from one reload to the next, by path
---@field private edited table<string, string> bytecode by path
---@field private outlines table<integer, string> of some versions, by the digest of their bytecode
---@field private uses skyloom.reload.Use[]
---@field private ours string[] the names of our own modules in this service
---@field private notes string[]
---@field private Plan? skyloom.reload.Plan the class
local Job = {}
Job.__index = Job

---@param edited table<string, string>
---@param outlines table<integer, string>
---@param kept table
---@return skyloom.reload.Job
function Job.create(edited, outlines, kept)
	local self = setmetatable({ edited = edited, kept = kept, uses = {}, ours = {}, edits = {}, notes = {} }, Job)
	self.outlines = outlines
	local rows, has_loader = code.loaded(), true
	for _, row in ipairs(rows) do has_loader = has_loader and row[2] ~= "=service" end
	for index, row in ipairs(rows) do
		local path, name, bytecode = table.unpack(row)
		-- A game's own loader comes first, and reads the service's file with `loadfile`.
		if has_loader and index > 1 and name == "=file" and path:find(code.launch_info():match "%s(%S+)", 1, true) then
			name, has_loader = "=service", false
		end
		if code.is_ours(path) then
			table.insert(self.ours, name)
		else
			table.insert(self.uses, { path = path, name = name, listed_as = row[2], bytecode = bytecode })
		end
	end
	return self
end

---Most services need this only at the commit, and so do not hold it while they wait for the others.
---@private
function Job:read_edits()
	if self.Plan then return end
	local Edit, has_edit = require "skyloom.internal.reload.edit", {}
	self.Plan = require "skyloom.internal.reload.plan"
	local function outline_of(path, bytecode)
		return self.outlines[code.digest(bytecode)] or require "skyloom.internal.reload.outline"(path, bytecode)
	end
	for _, use in ipairs(self.uses) do
		local bytecode = self.edited[use.path]
		if bytecode and bytecode ~= use.bytecode and not has_edit[use.path] then
			has_edit[use.path] = true
			local old, new = outline_of(use.path, use.bytecode), outline_of(use.path, bytecode)
			table.insert(self.edits, Edit.between(use.path, old, new))
		end
	end
	files.unload()
end

---@private
function Job:rehearse()
	local recording, lends_globals = {}, false
	self.old = Rehearsal.new(self.uses, {}, recording)
	self.old:run_service(self.uses, self.edited, false)
	if next(self.old.failures) then
		self.old, lends_globals = Rehearsal.new(self.uses, {}, recording), true
		self.old:run_service(self.uses, self.edited, true)
	end
	self.new = Rehearsal.new(self.uses, self.edited, recording)
	self.new:run_service(self.uses, self.edited, lends_globals)

	-- A library that only the new files write to needs an old side too, on which nothing is written.
	for stub, name in pairs(self.new.stubs.names) do
		self.old.stubs:get(self.new.stubs.real[stub], name, "skip", { ["*"] = "skip" })
	end
	self.sources = {}
	for _, use in ipairs(self.uses) do self.sources["@" .. use.path] = true end
	for source in pairs(self.old.sources) do self.sources[source] = true end
end

---Raises if the new files fail where the old ones did not, or if the old ones leave nothing to compare an edit with.
---@private
function Job:check_failures()
	for path, failure in pairs(self.new.failures) do
		if not self.old.failures[path] then error(failure, 0) end
	end
	local is_in_use = {}
	for _, use in ipairs(self.uses) do
		local before, after = self.old.loaded[use.name], self.new.loaded[use.name]
		if type(before) == "table" and type(after) ~= "table" then error(use.path .. " no longer returns a table", 0) end
		if use.name:find "^=" or package.loaded[use.name] ~= nil then is_in_use[use.path] = not self.old.apart[use.path] end
	end
	if next(self.old.failures) then self:read_edits() end
	for _, edit in ipairs(self.edits) do
		local failure = self.old.failures[edit.path]
		if failure and is_in_use[edit.path] and edit.has_changed(edit.new.main) then
			local text = "the top level of %s has changed, and cannot be run apart from the live service: %s"
			error(text:format(edit.path, failure), 0)
		elseif failure and self.new.failures[edit.path] then
			local text = "%s: only its functions are replaced, since its top level cannot be run apart from the live service: %s"
			table.insert(self.notes, text:format(edit.path, failure))
		end
	end
end

---Raises if the edit passes Skyloom options that it would reject. If the old ones fail too, a stub is the cause.
---@private
function Job:check_options()
	for _, name in ipairs(self.ours) do
		local check = type(package.loaded[name]) == "table" and rawget(package.loaded[name], "__check_reload")
		if check and pcall(check, self.old.loaded) then check(self.new.loaded) end
	end
	for _, call in ipairs(self.new.stubs.calls) do
		local problem = policy.check(call)
		for _, old in ipairs(problem and self.old.stubs.calls or {}) do
			if old.name == call.name and not policy.check(old) then error(call.place .. ": " .. problem, 0) end
		end
	end
end

-- A restart alone would collect at once, while the plan is still in use.
local function restart_collector()
	collectgarbage "restart"
	collectgarbage("step", -math.ceil(collectgarbage "count"))
end

---Stops the collector meanwhile, since finalizers are the program's code and could change the state.
---@private
---@param body fun(plan: skyloom.reload.Plan)
---@return skyloom.reload.Plan
function Job:with_plan(body)
	local _ <close> = collectgarbage "isrunning" and setmetatable({}, { __close = restart_collector }) or nil
	collectgarbage "stop"
	self:read_edits()
	local plan = self.Plan.new(self)
	for _, note in ipairs(self.notes) do plan.report:note("%s", note) end
	body(plan)
	plan:close()
	return plan
end

---Raises if the reload cannot be done.
---@param role? "dry"|"canary" these make a plan even if no obstacle is suspected
---@return skyloom.reload.Report?
function Job:prepare(role)
	local is_thorough = role == "dry" or role == "canary" and collectgarbage "count" < LARGE_HEAP_KIB
	self:rehearse()
	self:check_failures()
	self:check_options()
	if role then self:read_edits() end
	if not is_thorough and not self.new.stubs:are_results_in_use() then return nil end
	return self:with_plan(function(plan)
		if plan.obstacle then error(plan.obstacle, 0) end
		plan:preview()
	end).report
end

---@param module? string
---@return string? path
function Job:path_of(module)
	for _, use in ipairs(self.uses) do
		if use.name == module then return use.path end
	end
end

---@return string[] paths that were tried for files that the service does not have
function Job:tried() return self.new and self.new.tried or {} end

---Our modules' hooks run at each reload, a game module's when its file has changed, and the global one last.
---@private
---@param report skyloom.reload.Report
function Job:run_hooks(report)
	local paths, holders = {}, {}
	for index, edit in ipairs(self.edits) do paths[index] = edit.path end
	for _, name in ipairs(self.ours) do holders[#holders + 1] = package.loaded[name] end
	for _, use in ipairs(self.uses) do
		if self.edited[use.path] then holders[#holders + 1] = package.loaded[use.name] end
	end
	holders[#holders + 1] = _G
	for _, holder in ipairs(holders) do
		local hook = type(holder) == "table" and rawget(holder, "__reload")
		if hook then
			local ok, failure = pcall(hook, paths)
			if not ok then report:fail("__reload failed: %s", logger.describe(failure)) end
		end
	end
end

---Nothing else runs in the service until the new code is in place. The added calls and the hooks may then wait.
---@return skyloom.reload.Report
function Job:commit()
	code.set_reloading(true)
	for _, use in ipairs(self.uses) do
		if self.edited[use.path] then code.adopt(use.path, use.listed_as, self.edited[use.path]) end
	end
	for _, use in ipairs(self.new.added) do
		if use.name == "=file" or self.new.loaded[use.name] then code.adopt(use.path, use.name, use.bytecode) end
	end
	local plan = self:with_plan(function(plan)
		if plan.obstacle then plan.report:fail("%s", plan.obstacle) end
		plan:apply()
	end)
	code.set_reloading(false)
	plan:make_calls()
	self:run_hooks(plan.report)
	return plan.report
end

return Job
