-- Loaded for any `skynet.*` or `snax.*` module that has no file. It says what to do instead.
local name = ...

local FROM_SKYNET = 'put the lualib/ of a Skynet checkout on "lua_path", whose file works here'

-- The first pattern that matches counts.
local ADVICE = {
	{ "^skynet%.db%.mongo", "use skyloom.db, or reach MongoDB through a Skynet node and skynet.cluster" },
	{ "^skynet%.mongo%.", "use skyloom.db, or reach MongoDB through a Skynet node and skynet.cluster" },
	{ "^skynet%.remotedebug$", "use the console's task and inject" },
	{ "^skynet%.debugchannel$", "use the console's task and inject" },
	{ "^snax%.loginserver$", "use skyloom.gateway, or " .. FROM_SKYNET },
	{ "^snax%.msgserver$", "use skyloom.gateway, or " .. FROM_SKYNET },
	{ "snax", 'use skynet.dispatch, or put the lualib/ and service/ of a Skynet checkout on "lua_path" and "luaservice"' },
	{ "%.core$", "it is a part of Skynet's own workings, so use the module above it" },
	{ "%.corelib$", "it is a part of Skynet's own workings, so use the module above it" },
}

for _, each in ipairs(ADVICE) do
	if name:find(each[1]) then error(("Skyloom has no module '%s': %s"):format(name, each[2]), 0) end
end
error(("module '%s' not found:\n\t%s"):format(name, select(2, package.searchpath(name, package.path))), 0)
