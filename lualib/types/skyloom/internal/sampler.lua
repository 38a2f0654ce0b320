---@meta skyloom.internal.sampler
-- framework/lua/sampler.cpp

local sampler = {}

---Waits for that long.
---@param service integer
---@param milliseconds integer
---@return integer probes
---@return table<string, integer> stacks how often each was met; its frames, innermost first, as "name\tsource\tline\n"
function sampler.record(service, milliseconds) end

return sampler
