local skynet = require "skynet"
local datacenter = require "skynet.datacenter"
local agent = require "skyloom.agent"
local db = require "skyloom.db"
local gateway = require "skyloom.gateway"
local json = require "skyloom.json"
local rooms = require "skyloom.rooms"

local command = {}

function command.echo(_, args) return args end
function command.refuse() agent.refuse("too_poor", "not enough gold") end
function command.ledger(player) return player.state.ledger end
function command.play(player) return rooms.join_any(player.id, "track").id end

-- Notes that it ran, and tells each of `args.to`.
function command.step(player, args)
	table.insert(player.state.ledger, args.n)
	if args.nap then skynet.sleep(0.2) end
	for _, id in ipairs(args.to or {}) do
		gateway.push(id, "step", { from = player.id, n = args.n, filler = args.filler })
	end
	if args.save then player:save() end
	return #player.state.ledger
end

function command.push(_, args)
	for n = 1, args.count do
		gateway.push(args.to, "note", n)
	end
end

function command.push_soon(player)
	skynet.fork(gateway.push, player.id, "note", 1)
end

function command.large(_, args) return ("金"):rep(args.count) end

-- Waits until another player has called `release`.
function command.hold(player)
	while not datacenter.get(player.id) do
		skynet.sleep(1)
	end
end

function command.fail_saves(_, args)
	db.execute(([[CREATE TRIGGER outage BEFORE UPDATE OF changes ON skyloom_saves WHEN NEW.player = %d
		BEGIN SELECT raise(ABORT, 'the disk is full'); END]]):format(args.player))
end

function command.allow_saves() db.execute "DROP TRIGGER outage" end
function command.release(_, args) datacenter.set(args.player, true) end
function command.ban(_, args) gateway.ban(args.player, "for cheating") end
function command.revoke(_, args) gateway.revoke(args.player) end

agent.start { state = { ledger = json.array() }, commands = command }
