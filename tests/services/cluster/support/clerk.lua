-- A service for other nodes to call. With an argument, it has that name.
local skynet = require "skynet"
local cluster = require "skyloom.cluster"
local db = require "skyloom.db"
local service = require "skyloom.service"

local name = ...
local notes, events = {}, {}
local command = {}

function command.echo(...) return ... end
function command.where() return cluster.name() end
function command.note(item) notes[#notes + 1] = item end
function command.notes() return notes end
function command.refuse(...) require("skyloom.service").refuse(...) end
function command.fail() error "the ledger is on fire" end
function command.relay(...) return cluster.call(...) end
function command.quit() service.stop() end
function command.hang() skynet.wait() end
function command.events() return table.concat(events, " ") end

function command.call_back(...)
	local _, source = skynet.context()
	return skynet.call(source, "lua", ...)
end

function command.ask_back(node, ...) return cluster.call(node, ".clerk", "call_back", ...) end

function command.store(value) db.set("stored", value) end

---Answers once the db service has the request.
function command.store_unawaited(value)
	skynet.fork(command.store, value)
	skynet.yield()
end

---Answers from inside a transaction, which goes on until there is a file "commit".
function command.store_slowly(value)
	local respond = skynet.response()
	db.transaction(function()
		command.store(value)
		respond(true)
		repeat skynet.sleep(1) until io.open "commit"
	end)
end

---Keeps the worker, so that nothing else on a node with one can run, and then writes.
function command.stall_and_write(seconds)
	local ends_at = skynet.hpc() + seconds * 1e9
	while skynet.hpc() < ends_at do os.execute "sleep 0.1" end
	skynet.error("the late write:", pcall(db.set, "late", true))
end

service.start {
	commands = command,
	name = name,
	on_start = function()
		cluster.watch(function(event, node) events[#events + 1] = event .. ":" .. node.name end)
	end,
}
