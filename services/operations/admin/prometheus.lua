-- Prometheus's text format.
local sorted_keys = require "skyloom.internal.kit.sorted_keys"
local text = require "skyloom.internal.operations.admin.text"

local ESCAPES = { ["\\"] = "\\\\", ['"'] = '\\"', ["\n"] = "\\n" }

local prometheus = {}

---@param name string
---@param value string
---@return string
function prometheus.label(name, value)
	return ('%s="%s"'):format(name, (text.escape(value):gsub('[\\"\n]', ESCAPES)))
end

---@param name string
---@param labels string
---@param value number
---@return string
local function sample(name, labels, value)
	return ("%s%s %s"):format(name, labels == "" and "" or "{" .. labels .. "}", math.tointeger(value) or value)
end

---@param families table<string, skyloom.internal.Family>
---@return string
function prometheus.write(families)
	local lines = {}
	for _, name in ipairs(sorted_keys(families)) do
		local family = families[name]
		lines[#lines + 1] = ("# HELP %s %s"):format(name, (family.help:gsub("[\\\n]", ESCAPES)))
		lines[#lines + 1] = ("# TYPE %s %s"):format(name, family.type)
		for _, labels in ipairs(sorted_keys(family.series)) do
			local series, count = family.series[labels], 0
			for index, more in ipairs(series) do
				local bound = family.bounds[index]
				local le = prometheus.label("le", bound and tostring(math.tointeger(bound) or bound) or "+Inf")
				count = count + more
				lines[#lines + 1] = sample(name .. "_bucket", labels == "" and le or labels .. "," .. le, count)
			end
			lines[#lines + 1] = sample(series[1] and name .. "_sum" or name, labels, series.value)
			if series[1] then lines[#lines + 1] = sample(name .. "_count", labels, count) end
		end
	end
	return table.concat(lines, "\n") .. "\n"
end

return prometheus
