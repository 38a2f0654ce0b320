-- Makes this service ".observer", which hears what the C service "puppet" describes.
local skynet = require "skynet.manager"
local inbox = require "inbox"

local observer = { TEXT = 0, CLIENT = 3, GIVES_BLOCK = 0x10000, WANTS_SESSION = 0x20000 }
local heard = inbox()

skynet.register_protocol {
	name = "text",
	id = skynet.PTYPE_TEXT,
	pack = function(...) return table.concat({ ... }, " ") end,
	unpack = skynet.tostring,
	dispatch = function(session, source, text)
		skynet.ignoreret()
		heard.put(text or "", source, session)
	end,
}
skynet.register ".observer"

-- Returns the next text, its source and its session.
observer.take = heard.take
observer.count = heard.count

-- Returns the next socket event's kind, id, number and text.
function observer.event()
	local text = heard.take()
	local kind, id, number, rest = text:match "^socket (%d+) (%d+) (%d+) (.*)$"
	assert(kind, text)
	return { tonumber(kind), tonumber(id), tonumber(number), rest }
end

function observer.ask(puppet, ...) return skynet.call(puppet, "text", ...) end

return observer
