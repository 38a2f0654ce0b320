-- Runs the top levels of a service's files again in a sandbox, with no effect on the node. It has its own globals and
-- its own copy of each of the game's modules, so its values are those that the files alone produce.
local Stubs = require "skyloom.internal.reload.stubs"
local code = require "skyloom.internal.loading.code"
local logger = require "skyloom.internal.api.logger"

local MOST_INSTRUCTIONS, INSTRUCTIONS_PER_HOOK = 500000000, 1000000

local PLAIN_GLOBALS = [[assert error getmetatable ipairs next pairs pcall rawequal rawget rawlen rawset select tonumber
	tostring type xpcall _VERSION SERVICE_NAME SERVICE_PATH]]
local LIBRARIES = { "string", "table", "math", "utf8", "coroutine", "os", "io", "debug" }

---@class skyloom.reload.Use a file that the service has loaded
---@field path string
---@field name string its module's name, or "=service", "=preload" or "=file"
---@field bytecode string
---@field listed_as? string its name in the code cache

---@class skyloom.reload.Rehearsal
---@field stubs skyloom.reload.Stubs
---@field globals table
---@field loaded table its `package.loaded`
---@field package table
---@field strings table the metatable of its strings
---@field apart table<string, { environment: table, result: any }> files run by `dofile` after the start, by path
---@field failures table<string, string> by path
---@field added skyloom.reload.Use[] files that the service has not loaded
---@field tried string[] the paths that were tried for those
---@field sources table<string, true>
---@field finalized table[] the tables that have a `__gc`
---@field bodies table<any, function> of the coroutines
---@field private uses table<string, skyloom.reload.Use> by module name
---@field private bytecodes table<string, string>
---@field private has_run table<string, true>
---@field private running string
local Rehearsal = {}
Rehearsal.__index = Rehearsal

---@package
---@return string path, string place
function Rehearsal:locate()
	for level = 2, math.maxinteger do
		local frame = debug.getinfo(level, "Sl")
		if not frame then break end
		if self.sources[frame.source] then return self.running, frame.source:sub(2) .. ":" .. frame.currentline end
	end
	return self.running, self.running
end

---@private
---@param path string
---@param name string
---@param environment? table
---@return function
function Rehearsal:load(path, name, environment)
	if not self.bytecodes[path] then
		table.insert(self.tried, path)
		self.bytecodes[path] = code.compile(path)
		table.insert(self.added, { path = path, name = name, bytecode = self.bytecodes[path] })
	end
	local chunk = assert(load(self.bytecodes[path], path, "b", environment or self.globals))
	self.sources[debug.getinfo(chunk, "S").source], self.has_run[path] = true, true
	return chunk
end

---Records the file's error, if it raises one, and raises it again.
---@private
---@param path string
---@param chunk function
function Rehearsal:run_file(path, chunk, ...)
	local outer = self.running
	self.running = path
	local outcome = table.pack(xpcall(chunk, function(failure)
		local _, place = self:locate()
		local text = logger.describe(failure)
		self.failures[path] = text:find ":%d+:" and text or place .. ": " .. text
		return type(failure) == "string" and self.failures[path] or failure
	end, ...))
	self.running = outer
	if outcome[1] then return table.unpack(outcome, 2, outcome.n) end
	-- An out-of-memory error or a stack overflow bypasses the handler.
	self.failures[path] = self.failures[path] or path .. ": " .. tostring(outcome[2])
	error(outcome[2], 0)
end

---Loads a module that is not the game's into the live service. That may wait, while the service goes on.
---@private
---@param name string
---@return any
function Rehearsal:require_live(name)
	debug.setmetatable("", self.stubs.real[self.strings])
	local ok, module = pcall(require, name)
	debug.setmetatable("", self.strings)
	if ok then return module end
	for path in tostring(module):gmatch "no file '(.-%.lua)'" do table.insert(self.tried, path) end
	error(module, 0)
end

---@private
---@param name string
---@return any module, string? path
function Rehearsal:require(name)
	local loaded, use = self.loaded, self.uses[name]
	if loaded[name] then return loaded[name] end
	local path = use and use.path or code.find_module(name, self.package.path) or code.find_module(name, package.path)
	local is_games = path and not code.is_ours(path) and (use or not package.loaded[name])
	local module
	if self.package.preload[name] then
		module = self.package.preload[name](name, ":preload:")
	elseif is_games then
		---@cast path string
		module = self:run_file(path, self:load(path, name), name, path)
	else
		-- The name counts too, since not every native module has a .d.lua file.
		local is_ours = path and code.is_ours(path) or name:find "^sky[nl]" ~= nil
		module = self.stubs:module(package.loaded[name] or self:require_live(name), name, is_ours)
	end
	if module ~= nil then loaded[name] = module end
	if loaded[name] == nil then loaded[name] = true end
	return loaded[name], path
end

---@private
function Rehearsal:add_globals()
	local globals, stubs = self.globals, self.stubs
	for name in PLAIN_GLOBALS:gmatch "%S+" do globals[name] = rawget(_G, name) end
	for _, name in ipairs { "print", "warn", "collectgarbage" } do
		globals[name] = stubs:get(_G[name], name, "skip")
	end
	for _, name in ipairs(LIBRARIES) do globals[name] = stubs:module(package.loaded[name], name, true) end
	globals._G, globals.package = globals, self.package
	for name, value in pairs(globals) do self.loaded[name] = type(value) == "table" and value or nil end

	local own = {}
	function own.require(name) return self:require(name) end

	function own.dofile(path) return self:run_file(path, self:load(path, "=file")) end

	function own.loadfile(path, _, environment)
		local ok, chunk = pcall(self.load, self, path, "=file", environment)
		if ok then return chunk end
		return nil, chunk
	end

	function own.load(chunk, name, mode, ...)
		if select("#", ...) > 0 then return load(chunk, name, mode, ...) end
		return load(chunk, name, mode or "bt", globals)
	end

	function own.setmetatable(object, metatable)
		if type(metatable) == "table" and rawget(metatable, "__gc") then table.insert(self.finalized, object) end
		return setmetatable(object, metatable)
	end
	for name, body in pairs(own) do globals[name] = stubs:add(body, _G[name]) end

	stubs:override(globals.io, "open", function(path, mode)
		if (mode or "r"):find "^rb?$" then return io.open(path, mode) end
		return stubs:skip("io.open", "skip", io.open, path, mode)
	end)
	for _, name in ipairs { "create", "wrap" } do
		stubs:override(globals.coroutine, name, function(body)
			local made = coroutine[name](body)
			self.bodies[made] = body
			return made
		end)
	end
	self.strings.__index = globals.string
end

---@param uses skyloom.reload.Use[]
---@param edited table<string, string> bytecode that takes the place of theirs, by path
---@param recording table
---@return skyloom.reload.Rehearsal
function Rehearsal.new(uses, edited, recording)
	local self = setmetatable({ uses = {}, bytecodes = {}, has_run = {}, running = "", sources = {} }, Rehearsal)
	self.apart, self.failures, self.added, self.tried, self.finalized, self.bodies = {}, {}, {}, {}, {}, {}
	for _, use in ipairs(uses) do self.uses[use.name], self.bytecodes[use.path] = use, use.bytecode end
	for path, bytecode in pairs(edited) do self.bytecodes[path] = bytecode end

	local stubs, _, path, cpath = Stubs.new(recording, function() return self:locate() end), code.launch_info()
	self.stubs, self.globals, self.loaded = stubs, stubs:add({}, _G), stubs:add({}, package.loaded)
	self.package = stubs:add({ path = path, cpath = cpath, loaded = self.loaded }, package)
	self.package.preload = stubs:add({}, package.preload)
	self.package.searchers = { table.unpack(package.searchers) }
	for _, name in ipairs { "config", "searchpath", "loadlib" } do self.package[name] = package[name] end
	self.strings = stubs:add({}, debug.getmetatable "")
	for key, value in pairs(debug.getmetatable "") do self.strings[key] = value end
	self:add_globals()
	return self
end

---Calls `body` with the rehearsal's string metatable and its limit on instructions.
---@private
---@param body function
function Rehearsal:sandbox(body)
	local thread, spent = coroutine.create(body), 0
	local function count()
		spent = spent + INSTRUCTIONS_PER_HOOK
		if spent < MOST_INSTRUCTIONS then return end
		-- Make every further instruction of the game's raise, since pcall would swallow a single error.
		debug.sethook(thread, count, "", 1)
		if self.sources[debug.getinfo(2, "S").source] then error("the top level does not end", 2) end
	end
	debug.sethook(thread, count, "", INSTRUCTIONS_PER_HOOK)
	debug.setmetatable("", self.strings)
	local ok, failure = coroutine.resume(thread)
	debug.setmetatable("", self.stubs.real[self.strings])
	debug.sethook(thread)
	if not ok then error(failure, 0) end
	if coroutine.status(thread) ~= "dead" then error(self.running .. ": the top level yields", 0) end
end

---Runs one file with its own globals. Its calls are not recorded, since it is unknown how often it has run.
---@private
---@param path string
function Rehearsal:run_apart(path, ...)
	local calls, environment = #self.stubs.calls, setmetatable({}, { __index = self.globals })
	local ok, result = pcall(self.run_file, self, path, self:load(path, "=file", environment), ...)
	self.apart[path] = { environment = environment, result = ok and result or nil }
	for index = #self.stubs.calls, calls + 1, -1 do self.stubs.calls[index] = nil end
end

---Runs a data file, and raises if that fails.
---@param path string
---@param arguments table
---@return any result, table globals
function Rehearsal:run_data(path, arguments)
	self:sandbox(function() self:run_apart(path, table.unpack(arguments, 1, arguments.n)) end)
	if self.failures[path] then error(self.failures[path], 0) end
	return self.apart[path].result, self.apart[path].environment
end

---Runs the preload file, the service's file, and then the modules that were first required later.
---@param uses skyloom.reload.Use[]
---@param changed table<string, any> by path
---@param lends_globals boolean those modules also see the globals that the live service has set since
function Rehearsal:run_service(uses, changed, lends_globals)
	local words = {}
	for word in code.launch_info():gmatch "%S+" do words[#words + 1] = word end
	self:sandbox(function()
		for _, role in ipairs { { "=preload", 2 }, { "=service", 3 } } do
			local use = self.uses[role[1]]
			if use then pcall(self.run_file, self, use.path, self:load(use.path, use.name), table.unpack(words, role[2])) end
		end
		for name, value in next, lends_globals and _G or {} do
			if rawget(self.globals, name) == nil then
				rawset(self.globals, name, self.stubs:get(value, tostring(name), "skip"))
			end
		end
		for _, use in ipairs(uses) do
			if use.name == "=file" then
				if changed[use.path] and not self.has_run[use.path] then self:run_apart(use.path) end
			elseif package.loaded[use.name] ~= nil and not self.failures[use.path] then
				pcall(self.require, self, use.name)
			end
		end
	end)
end

---Once the rehearsal's functions have the live variables, only those of its objects that are live may be finalized.
---@param live skyloom.reload.Graph
function Rehearsal:discard(live)
	for _, object in ipairs(self.finalized) do
		if not live:has(object) then debug.setmetatable(object, nil) end
	end
end

return Rehearsal
