-- Samples a service, and names the functions that it was found in.
local json = require "skyloom.json"
local sampler = require "skyloom.internal.sampler"

---Lua knows a function by the name under which it was called, which for a handler says nothing. Its source does.
---@param line? string
---@return string?
local function name_in(line)
	return line and (line:match "function%s+([%w_.:]+)" or line:match "([%w_.]+)%s*=%s*function")
end

---@param path string
---@return string[] lines none if the file cannot be read
local function read_lines(path)
	local lines = {}
	local file <close> = io.open(path)
	for line in (file and file:read "a" or ""):gmatch "([^\n]*)\n?" do lines[#lines + 1] = line end
	return lines
end

---@param frame string
---@param files table<string, string[]> those read so far
---@return { name: string, place: string }
local function describe(frame, files)
	local called, path, line = frame:match "^(.*)\t@?([^\t]*)\t(-?%d+)$"
	local number = math.tointeger(line) or -1
	called = called ~= "" and called or nil
	if not path or path == "" then
		return { name = called or number < 0 and "(C)" or "(anonymous)", place = number < 0 and "C" or "a string" }
	end
	files[path] = files[path] or read_lines(path)
	local name = name_in(files[path][number]) or called or ("(%s:%d)"):format(path:match "[^/]*$", number)
	return { name = name, place = ("%s:%d"):format(path:gsub("^%./", ""), number) }
end

---@param address integer
---@param seconds number
---@return { probes: integer, functions: table[], stacks: table[] } profile frames count from 0, outermost first
return function(address, seconds)
	local probes, counts = sampler.record(address, math.ceil(seconds * 1000))
	local functions, stacks = json.array(), json.array()
	local files, by_frame, by_identity = {}, {}, {}
	for stack, samples in pairs(counts) do
		local frames = json.array()
		for frame in stack:gmatch "[^\n]+" do
			if not by_frame[frame] then
				local found = describe(frame, files)
				local identity = found.name .. "\t" .. found.place
				if not by_identity[identity] then by_identity[identity], functions[#functions + 1] = #functions, found end
				by_frame[frame] = by_identity[identity]
			end
			table.insert(frames, 1, by_frame[frame])
		end
		stacks[#stacks + 1] = { frames = frames, samples = samples }
	end
	return { probes = probes, functions = functions, stacks = stacks }
end
