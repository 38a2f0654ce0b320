-- Opens ports, and reloads their certificates when the files change.
local skynet = require "skynet"
local logger = require "skyloom.internal.api.logger"
local node = require "skyloom.internal.kit.node"
local ports = require "skyloom.internal.gateway.ports"
local time = require "skyloom.internal.kit.time"

local POLL_INTERVAL = 2
local SCHEMES = { ws = true, wss = true, tcp = true, tls = true }

local listeners = {}

---@type table<string, { key: string, content: string }> by the certificate's path
local watched = {}

---@param options skyloom.GatewayOptions
---@return string[] urls
function listeners.check(options)
	local urls = options.listen or {}
	if type(urls) == "string" then urls = { urls } end
	if #urls == 0 then error('gateway.open needs "listen", such as { "ws://127.0.0.1:8080" }', 0) end
	local used = {}
	for _, url in ipairs(urls) do
		local scheme = type(url) == "string" and url:match "^(%a+)://"
		if not SCHEMES[scheme] then
			error(('cannot listen on "%s": an address in "listen" starts with ws://, wss://, tcp:// or tls://'):format(url), 0)
		end
		used[scheme] = true
	end
	if options.static and not (used.ws or used.wss) then
		error('gateway.open: "static" needs a ws:// or wss:// address in "listen"', 0)
	end
	if (used.wss or used.tls) and not (options.certificate and options.key) then
		error('gateway.open: wss:// and tls:// need "certificate" and "key", the paths of two PEM files', 0)
	end
	if (options.certificate or options.key) and not (used.wss or used.tls) then
		error('gateway.open: "certificate" and "key" need a wss:// or tls:// address in "listen"', 0)
	end
	if options.proxy_protocol and not (options.trusted_proxies or {})[1] then
		error('gateway.open: "proxy_protocol" needs "trusted_proxies", such as { "10.0.0.0/8" }', 0)
	end
	for _, list in ipairs { "trusted_proxies", "origins" } do
		for index, item in pairs(options[list] or {}) do
			if math.type(index) ~= "integer" or type(item) ~= "string" then
				error(('gateway.open: "%s" must be a list of strings'):format(list), 0)
			end
		end
	end
	for _, origin in ipairs(options.origins or {}) do
		if not (origin == "null" or origin:find "^[%l%d+.-]+://[^%u%s/*]+$") then
			error(('gateway.open: "%s" is not an origin such as "https://example.com:8443"'):format(origin), 0)
		end
	end
	return urls
end

---@param path string
---@return string content empty if it cannot be read
local function read(path)
	local file = io.open(path, "rb")
	if not file then return "" end
	local content = file:read "a"
	file:close()
	return content or ""
end

---A renewal writes two files, so they may not match for a moment. The old pair is used until they do.
---@param certificate string
local function poll_certificate(certificate)
	while true do
		time.sleep(POLL_INTERVAL)
		local pair = watched[certificate]
		local content = read(certificate) .. read(pair.key)
		if content ~= pair.content then
			pair.content = content
			local ok, reason = pcall(ports.load_certificate, certificate, pair.key)
			if ok then
				skynet.error("reloaded the certificate", certificate)
			else
				logger.warn("the old certificate stays:", reason)
			end
		end
	end
end

---@param path string
---@return string
local function from_config(path)
	return path:find "^/" and path or node.config_folder() .. "/" .. path
end

---@param certificate string
---@param key string
---@return string path
local function load_certificate(certificate, key)
	certificate, key = from_config(certificate), from_config(key)
	local content = read(certificate) .. read(key)
	ports.load_certificate(certificate, key)
	if not watched[certificate] then skynet.fork(poll_certificate, certificate) end
	watched[certificate] = { key = key, content = content }
	return certificate
end

---Opens all of them or none.
---@param urls string[]
---@param options skyloom.GatewayOptions
---@return string[] bound
function listeners.open(urls, options)
	local certificate = options.certificate and load_certificate(options.certificate, options.key)
	local proxies = skynet.packstring(table.unpack(options.trusted_proxies or {}))
	local origins = options.origins and skynet.packstring(table.unpack(options.origins))
	local opened, bound = {}, {}
	for index, url in ipairs(urls) do
		local ok, port, address =
			pcall(ports.listen, url, options.static, certificate, options.key, options.proxy_protocol, proxies, origins)
		if not ok then
			for _, each in ipairs(opened) do
				ports.unlisten(each)
			end
			local reason = tostring(port)
			error(reason:find "in use$" and reason .. ' (set another port in "listen")' or reason, 0)
		end
		opened[index], bound[index] = port, url:match "^%a+://" .. address
	end
	for _, url in ipairs(bound) do
		skynet.error("listening on " .. url)
	end
	return bound
end

return listeners
