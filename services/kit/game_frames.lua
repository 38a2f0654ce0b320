local code = require "skyloom.internal.loading.code"

---The stack frames of a coroutine that run the game's Lua and not Skyloom's, the innermost first.
---@param thread thread
---@param most? integer
---@return debuginfo[]
return function(thread, most)
	local frames = {}
	for level = 0, math.huge do
		local frame = #frames ~= most and debug.getinfo(thread, level, "Sl")
		if not frame then break end
		if frame.currentline > 0 and not code.is_ours(frame.source:sub(2)) then frames[#frames + 1] = frame end
	end
	return frames
end
