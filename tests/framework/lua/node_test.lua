-- A whole node's life, seen from outside: its config file, preload and abort.
local skynet = require "skynet"
local case = require "case"

local function write(name, text)
	local file <close> = assert(io.open(name, "w"))
	file:write(text)
end

-- Runs `last_will` in a second node whose config ends with `extra`; returns what that service saw.
local function run_node(extra)
	local config = { 'thread = 2\nharbor = 0\nstart = "last_will"' }
	for _, key in ipairs { "luaservice", "lua_path", "lua_cpath", "lualoader", "cpath" } do
		local value = skynet.getenv(key)
		if value then table.insert(config, ("%s = %q"):format(key, value)) end
	end
	write("second.conf", table.concat(config, "\n") .. "\n" .. extra)
	os.remove "will"
	local command = ("REALM=north timeout -s KILL 60 '%s' second.conf > second.out 2>&1"):format(skynet.getenv "server")
	case.equal({ os.execute(command) }, { true, "exit", 0 })
	local file <close> = assert(io.open("will", "rb"))
	return skynet.unpack(file:read "a")
end

case("abort_ends_a_busy_node_with_status_zero", function()
	case.equal(run_node 'greeting = "plain"', { greeting = "plain" })
end)

case("the_config_is_lua_with_includes_and_environment_variables", function()
	write("common.conf", 'prefix = "hello"')
	local will = run_node 'include "common.conf"\ngreeting = prefix .. " $REALM " .. 2 * 3'
	case.equal(will, { greeting = "hello north 6" })
end)

case("preload_runs_in_a_service_before_its_own_file", function()
	write("first.lua", 'PRELOADED_FOR = ...')
	case.equal(run_node 'preload = "./first.lua"', { preloaded_for = "last_will" })
end)

case.run()
