-- Coordinates a reload in two phases. Every service that uses a changed file prepares; only if all can, all commit.
local skynet = require "skynet"
local code = require "skyloom.internal.loading.code"
local config_files = require "skyloom.internal.reload.coordinator.config_files"
local files = require "skyloom.internal.reload.files"
local function_names = require "skyloom.internal.reload.coordinator.function_names"
local outline = require "skyloom.internal.reload.outline"
local services = require "skyloom.internal.api.services"
local shared_tables = require "skyloom.internal.reload.coordinator.shared_tables"
local Summary = require "skyloom.internal.reload.coordinator.summary"

local STEPS = "skyloom.internal.reload.steps"
-- A service that starts during a pass may load the old code, and is reloaded by the next pass.
local MOST_PASSES = 3
local CANARIES_PER_FILE = 2
local STRIPPED = [[bytecode calls closures edit graph job merge pairing plan policy rehearsal report sides stubs
	unknown]]

local reload = { DEFAULT_TIMEOUT = 10 }

---@class skyloom.reload.Request
---@field seconds number how long a busy service is waited for
---@field is_dry? boolean
---@field only? table<string, true> the paths that may have changed; all, by default

---@class skyloom.reload.Outcome
---@field succeeded boolean
---@field text string
---@field is_idle? boolean no file had changed
---@field is_refused? boolean some service has not taken the change
---@field is_busy? boolean because it did not answer
---@field tried string[] paths at which a new or corrected file could make it succeed

local lock = require "skynet.queue"()
local last_id = 0

---@return string[]
function reload.paths()
	local paths = shared_tables.paths()
	config_files.add_paths(paths)
	for _, row in ipairs(code.paths()) do
		if not code.is_ours(row[1]) then paths[#paths + 1] = row[1] end
	end
	return paths
end

---@param request skyloom.reload.Request
---@param summary skyloom.reload.Summary
---@return table<string, string> bytecode by path
local function compile(request, summary)
	local compiled = {}
	for _, row in ipairs(code.paths()) do
		local path = row[1]
		if not code.is_ours(path) and (not request.only or request.only[path]) then
			local stamp = code.stamp(path)
			local ok, bytecode = pcall(code.compile, path)
			if not stamp then
				summary:add("notes", path .. " is gone, and its code stays in use")
			elseif not ok then
				summary:add("refusals", bytecode)
			elseif bytecode ~= code.latest(path) and files.is_empty(path) then
				summary:add("refusals", path .. " is empty")
			else
				compiled[path] = bytecode
			end
		end
	end
	return compiled
end

local is_stripped = false

---Every service loads these modules for each reload, and debug information would be half of that work.
local function strip_our_steps()
	if is_stripped then return end
	local stripped = {}
	for name in STRIPPED:gmatch "%S+" do
		local path = assert(code.find_module("skyloom.internal.reload." .. name, ""))
		stripped[path] = string.dump(assert(load(code.compile(path), path, "b")), true)
	end
	code.publish(stripped, {}, "")
	is_stripped = true
end

---Sends each service a step at once, and collects the answers.
---@param arguments table<integer, table> by address
---@param seconds number
---@return table<integer, table|false> answers false if the call failed; nothing if it timed out
local function ask_all(arguments, seconds)
	local requests, answers = skynet.request(), {}
	for address, list in pairs(arguments) do requests:add { address, "debug", "SKYLOOM", STEPS, table.unpack(list) } end
	for request, answer in requests:select(seconds * 100) do answers[request[1]] = answer end
	return answers
end

---A service that runs neither version makes its own outline. If making one fails, the service reports that.
---@param path string
---@param edited string
---@return table<integer, string> outlines of the old and the new version, by the digest of their bytecode
local function outlines_of(path, edited)
	local outlines = {}
	for _, bytecode in ipairs { edited, code.latest(path) } do
		local ok, packed = pcall(outline, path, bytecode)
		outlines[code.digest(bytecode)] = ok and packed or nil
		if ok and bytecode ~= edited then function_names.keep(packed) end
	end
	return outlines
end

---A few services, the canaries, go first, so that a top level that never ends does not block the workers for each.
---@param edits table<integer, table<string, string>> each service's files
---@param is_dry? boolean
---@return table<integer, table>[] waves of steps by address
local function waves_of(edits, is_dry)
	local canaries, rest, counts, outlines_by_path = {}, {}, {}, {}
	for address, edited in pairs(edits) do
		local wave, outlines = rest, {}
		for path, bytecode in pairs(edited) do
			counts[path] = (counts[path] or 0) + 1
			if counts[path] <= CANARIES_PER_FILE then wave = canaries end
			outlines_by_path[path] = outlines_by_path[path] or outlines_of(path, bytecode)
			for digest, packed in pairs(outlines_by_path[path]) do outlines[digest] = packed end
		end
		wave[address] = { "prepare", last_id, edited, outlines, is_dry and "dry" or wave == canaries and "canary" or nil }
	end
	return { canaries, rest }
end

---@param edits table<integer, table<string, string>> loses the services that have ended
---@param request skyloom.reload.Request
---@param summary skyloom.reload.Summary
---@return table<integer, table> reports
local function prepare(edits, request, summary)
	local reports = {}
	for _, steps in ipairs(waves_of(edits, request.is_dry)) do
		if #summary.refusals > 0 then break end
		local answers = ask_all(steps, request.seconds)
		for address in pairs(steps) do
			local answer = answers[address]
			if not services.resolve(address) then
				edits[address] = nil
			elseif answer == nil then
				summary.is_busy = true
				summary:add("refusals", ("a service has not answered within %s s"):format(request.seconds), address)
			elseif not (answer and answer[1]) then
				summary:add("refusals", answer and answer[2] or "a service has failed to prepare: see the log", address)
				for _, path in ipairs(answer and answer[3] or {}) do table.insert(summary.tried, path) end
			else
				reports[address] = answer[1]
			end
		end
	end
	return reports
end

---@param compiled table<string, string>
---@param edits table<integer, table>
---@param tables skyloom.reload.SharedUpdate[]
---@param request skyloom.reload.Request
---@param summary skyloom.reload.Summary
local function commit(compiled, edits, tables, request, summary)
	local names, readers = shared_tables.publish(tables)
	local told, steps = {}, {}
	for address in pairs(edits) do readers[address] = true end
	for address in pairs(readers) do told[#told + 1], steps[address] = address, { "close", last_id, true } end
	-- No service can run new code until each has this message, so whatever new code sends arrives after it.
	code.publish(compiled, told, skynet.packstring("SKYLOOM", STEPS, "commit", last_id, names))
	local answers = ask_all(steps, request.seconds)
	for address in pairs(edits) do
		if answers[address] and answers[address][1] then
			summary:add_report(answers[address][1], address)
		elseif services.resolve(address) then
			summary:add("notes", ("a service has not finished within %s s, and goes on"):format(request.seconds), address)
		end
	end
end

---@param compiled table<string, string>
---@param tables skyloom.reload.SharedUpdate[]
---@param request skyloom.reload.Request
---@param summary skyloom.reload.Summary
---@return boolean committed
local function run_pass(compiled, tables, request, summary)
	last_id = last_id + 1
	local edits = {}
	for _, row in ipairs(code.outdated(compiled)) do
		local address, path = row[1], row[2]
		edits[address] = edits[address] or {}
		edits[address][path], summary.paths[path] = compiled[path], true
	end
	strip_our_steps()
	local reports = prepare(edits, request, summary)
	local commits = #summary.refusals == 0 and not request.is_dry
	for address, report in pairs(reports) do
		summary.services[address] = true
		if request.is_dry then summary:add_report(report, address) end
	end
	if commits then
		commit(compiled, edits, tables, request, summary)
	else
		for address in pairs(edits) do skynet.send(address, "debug", "SKYLOOM", STEPS, "close", last_id, false) end
	end
	return commits
end

---@param request skyloom.reload.Request
---@return skyloom.reload.Outcome
local function run(request)
	local summary = Summary.new(request.is_dry)
	local compiled = compile(request, summary)
	local tables = shared_tables.prepare(request.only, summary)
	if #summary.refusals > 0 then return summary:outcome() end
	config_files.note_edits(request.only, summary)
	for path, bytecode in pairs(compiled) do
		if bytecode ~= code.latest(path) then summary.paths[path] = true end
	end
	summary.is_applied = run_pass(compiled, tables, request, summary)
	for _ = 2, summary.is_applied and MOST_PASSES or 0 do
		if #code.outdated(compiled) == 0 or not run_pass(compiled, {}, request, summary) then break end
	end
	return summary:outcome()
end

---@param request skyloom.reload.Request
---@return skyloom.reload.Outcome
function reload.run(request) return lock(run, request) end

return reload
