local code = require "skyloom.internal.loading.code"

---Returns a coroutine's stack frames that are in game code, the innermost first.
---@param thread thread
---@param max? integer
---@return debuginfo[]
return function(thread, max)
	local frames = {}
	for level = 0, math.huge do
		local frame = #frames ~= max and debug.getinfo(thread, level, "Sl")
		if not frame then break end
		if frame.currentline > 0 and not code.is_ours(frame.source:sub(2)) then frames[#frames + 1] = frame end
	end
	return frames
end
