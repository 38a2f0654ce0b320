-- Serves a service's "lua" requests with functions whose results are the reply.
local skynet = require "skynet"

local context, retpack = skynet.context, skynet.retpack

---Replies unless the request was a send, or the command has taken it over with `skynet.response`.
local function answer(...)
	local session = context()
	if session and session ~= 0 then retpack(...) end
end

---@param find fun(name: any, source: integer): function returns the command of that name, or raises
return function(find)
	skynet.dispatch("lua", function(_, source, name, ...) return answer(find(name, source)(...)) end)
end
