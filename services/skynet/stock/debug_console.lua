-- The operator's console: `skynet.newservice("debug_console", [host,] port)`. It has no password, and can run any code.
-- A command is a line. It can also be the path of a GET, with slashes for spaces, or the body of a POST.
local httpd = require "http.httpd"
local listing = require "skyloom.internal.skynet.console.listing"
local Reader = require "skyloom.internal.skynet.http.reader"
local logger = require "skyloom.internal.api.logger"
local run_command = require "skyloom.internal.skynet.console.commands"
local skynet = require "skynet"
local socket = require "skynet.socket"
local sockethelper = require "http.sockethelper"

local MAX_COMMAND = 1024 * 1024

local arguments = { ... }

---@param id integer
---@param failure any
local function refuse(id, failure) socket.write(id, tostring(failure) .. "\n<CMD Error>\n") end

---@param id integer
---@param line string
local function answer(id, line)
	local succeeded, result = pcall(function() return listing(run_command(line)) end)
	if succeeded then socket.write(id, result .. "<CMD OK>\n") else refuse(id, result) end
end

---Any page that the operator opens can have the browser send a request to loopback. It cannot hide these headers,
---unless it has first pointed a name of its own at this machine, which then shows as the host.
---@param headers http.Headers
---@return boolean
local function may_be_from_a_page(headers)
	local host, agent = headers.host or "localhost", headers["user-agent"] or ""
	if type(host) ~= "string" or type(agent) ~= "string" then return true end
	host = host:gsub(":%d+$", "")
	local is_address = host == "localhost" or host:find "^[%d.]+$" or host:find "^%[[%x:.]+%]$"
	return (headers.origin or headers.referer or headers["sec-fetch-site"] or agent:find "^Mozilla/") ~= nil
		or not is_address
end

---@param id integer
---@param held string the start of the request
local function serve_http(id, held)
	local status, url, method, headers, body = httpd.read_request(sockethelper.readfunc(id, held), MAX_COMMAND)
	if not headers or (method ~= "GET" and method ~= "POST") then
		return refuse(id, ("this is no GET or POST that the console can read (%s)"):format(method or status or url))
	end
	if may_be_from_a_page(headers) then
		return refuse(id, "the console refuses browsers and host names: use a tool such as curl, and the IP address")
	end
	answer(id, method == "POST" and body or url:gsub("/", " "))
end

---@param id integer
local function read_commands(id)
	socket.write(id, "Welcome to skynet console\n")
	local reader = Reader.new(sockethelper.readfunc(id))
	while true do
		local line = reader:line(MAX_COMMAND)
		if not line then return refuse(id, ("a command is at most %d bytes long"):format(MAX_COMMAND)) end
		-- The later lines of some other protocol, which a page may have chosen, must never be taken for commands.
		if line:find "^%S+ /.* HTTP/[%d.]+$" then return serve_http(id, line .. "\r\n" .. reader:rest()) end
		if line:find "[\0-\8\14-\26]" then return refuse(id, "the console takes lines of text") end
		if line:find "%S" then answer(id, line) end
	end
end

---@param id integer
---@param peer string
local function serve(id, peer)
	if not socket.start(id) then return end
	skynet.error(peer, "connected")
	local finished, failure = pcall(read_commands, id)
	if not finished and failure ~= sockethelper.socket_error then logger.warn(failure) end
	skynet.error(peer, "disconnected")
	socket.close(id)
end

skynet.start(function()
	local port = #arguments <= 2 and math.tointeger(arguments[#arguments] or "")
		or error("debug_console takes a port, or a host and a port", 0)
	local listener, host, bound_port = socket.listen(arguments[2] and arguments[1] or "127.0.0.1", port)
	skynet.error(("Start debug console at %s:%d"):format(host, bound_port))
	socket.start(listener, function(id, peer) skynet.fork(serve, id, peer) end)
end)
