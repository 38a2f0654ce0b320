-- config: {"thread": 1}
local skynet = require "skynet"
local case = require "case"

case("a_service_with_a_backlog_lets_others_run_between_its_messages", function()
	local BACKLOG = 50
	local handled, others = 0, skynet.newservice "peer"
	skynet.dispatch("lua", function()
		local done_at = skynet.hpc() + 1000000
		repeat until skynet.hpc() > done_at
		handled = handled + 1
		if handled == 1 then skynet.send(others, "lua", "api", "setenv", "bystander", "ran") end
		if skynet.getenv "bystander" and not skynet.getenv "ran_after" then skynet.setenv("ran_after", handled) end
	end)
	for _ = 1, BACKLOG do skynet.send(skynet.self(), "lua") end
	case.eventually(function() return handled == BACKLOG end)
	assert(tonumber(skynet.getenv "ran_after" or BACKLOG) <= 5, "the bystander waited for the backlog")
end)

case.run()
