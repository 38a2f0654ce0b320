-- Where the admin port may listen, and whom it answers.
local skynet = require "skynet"
local logger = require "skyloom.internal.api.logger"
local admin_port = require "skyloom.internal.operations.admin.admin_port"
local secrets = require "skyloom.internal.gateway.secrets"

local MIN_TOKEN_LENGTH = 16
local CROSS_SITE = "Another site's page may not ask this."

---@class skyloom.admin.Request
---@field headers table<string, string> by name in lower case
---@field body string
---@field address string of the client

local access = {}

---@type string? of the token; the time that it takes to compare digests reveals nothing about the token
local digest

---@param address string "host:port"
---@return boolean
local function is_loopback(address)
	local ok, host = pcall(admin_port.host_of, address)
	return ok and host ~= nil and (host == "::1" or host:find "^127%." ~= nil)
end

---Raises for a bad address or token.
---@return string? address nil if there is to be no admin port
function access.read_address()
	local address, token = skynet.getenv "admin" or "", skynet.getenv "admin_token"
	-- A program for Skynet may have a key of that name for a purpose of its own.
	if not address:find ":" then
		if address == "false" then return nil end
		logger.warn('there is no dashboard: the config key "admin" is not an address such as "127.0.0.1:9090"')
		return nil
	end
	if address:find "^:%d+$" then address = "127.0.0.1" .. address end
	local ok, host = pcall(admin_port.host_of, address)
	if not (ok and host) then
		error(('the config key "admin" must be an address such as "127.0.0.1:9090", not "%s"'):format(address), 0)
	end
	if token and (#token < MIN_TOKEN_LENGTH or token:find "[^!-~]") then
		local rule = 'the config key "admin_token" must be %d or more ASCII characters, with no space'
		error(rule:format(MIN_TOKEN_LENGTH) .. " (`openssl rand -hex 24` makes one)", 0)
	end
	if not token and not is_loopback(address) then
		error(('the "admin" address %s is not loopback, so it needs the config key "admin_token"'):format(address), 0)
	end
	digest = token and secrets.digest(token)
	return address
end

---@param request skyloom.admin.Request
---@return integer? status nil if the request is allowed
---@return string message
function access.check(request)
	local headers = request.headers
	local site = headers["sec-fetch-site"]
	if site and site ~= "same-origin" and site ~= "none" then return 403, CROSS_SITE end
	if digest then
		local token = (headers.authorization or ""):match "^[Bb]earer +(%S+)$"
		if token and secrets.digest(token) == digest then return nil, "" end
		return 401, 'Send the key "admin_token" as "Authorization: Bearer TOKEN".'
	end
	-- Any site can point a name of its own at 127.0.0.1, and its page is then of the same origin as ours.
	local host = headers.host or "localhost"
	if not is_loopback(host:find ":%d+$" and host or host .. ":80") then
		return 403, 'Without "admin_token", the Host must be localhost or a loopback address.'
	end
	if headers.origin and headers.origin ~= "http://" .. host then return 403, CROSS_SITE end
	return nil, ""
end

return access
