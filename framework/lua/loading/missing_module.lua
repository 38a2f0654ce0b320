-- Loaded for any `skynet.*` or `snax.*` module that has no file. It takes the module from a checkout's skynet.so if it
-- works here, and otherwise says what to do instead.
local name = ...

local MONGO = 'use skyloom.db, or build a Skynet checkout, and put its lualib/?.lua on "lua_path" and its '
	.. 'luaclib/?.so on "lua_cpath"'
local FROM_SKYNET = 'put the lualib/ of a Skynet checkout on "lua_path", whose file works here'

-- The first pattern that matches counts.
local ADVICE = {
	{ "^skynet%.db%.mongo", MONGO },
	{ "^skynet%.mongo%.", MONGO },
	{ "^skynet%.remotedebug$", "use the console's task and inject" },
	{ "^skynet%.debugchannel$", "use the console's task and inject" },
	{ "^snax%.loginserver$", "use skyloom.gateway, or " .. FROM_SKYNET },
	{ "^snax%.msgserver$", "use skyloom.gateway, or " .. FROM_SKYNET },
	{ "snax", 'use skynet.dispatch, or put the lualib/ and service/ of a Skynet checkout on "lua_path" and "luaservice"' },
	{ "%.core$", "it is a part of Skynet's own workings, so use the module above it" },
	{ "%.corelib$", "it is a part of Skynet's own workings, so use the module above it" },
}

-- The parts of skynet.so that need Skynet's own VM, or that work only beneath a module which Skyloom has replaced.
local REFUSED = "cluster.core datasheet.core debugchannel multicast.core sharedata.core sharetable.core"

local function is_refused()
	for part in REFUSED:gmatch "%S+" do
		if name == "skynet." .. part then return true end
	end
	return false
end

-- That file has the MongoDB driver, and whichever modules a game has added to it.
local library = name:find "^skynet%." and not is_refused() and package.searchpath("skynet", package.cpath)
local load_failure = ""
if library then
	local open, failure, step = package.loadlib(library, "luaopen_" .. name:gsub("%.", "_"))
	if open then return open(name, library) end
	if step == "open" then load_failure = "\n\t" .. failure end
end

for _, each in ipairs(ADVICE) do
	if name:find(each[1]) then error(("Skyloom has no module '%s': %s%s"):format(name, each[2], load_failure), 0) end
end
local _, places = package.searchpath(name, package.path)
error(("module '%s' not found:\n\t%s%s"):format(name, places, load_failure), 0)
