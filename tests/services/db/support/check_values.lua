-- Runs the functions of sql_values that the config key "steps" lists.
local skynet = require "skynet"
local values = require "sql_values"

skynet.start(function()
	for step in skynet.getenv "steps":gmatch "%w+" do values[step]() end
	skynet.error "all steps passed"
end)
