-- The cluster's config keys. No error quotes the URL, which may hold a password.
local skynet = require "skynet"
local config = require "skyloom.internal.api.config"
local identity = require "skyloom.internal.cluster.identity"
local node = require "skyloom.internal.kit.node"

local DEFAULT_PORT = 4222
local DEFAULT_UNSENT_BYTES = 256 << 20
-- The servers of a NATS cluster store nothing for 4 to 9 s after their leader has fallen silent.
local DEFAULT_LEASE, LEASE_FOR_ELECTIONS = 4, 16

---@class skyloom.NatsEndpoint
---@field host string an IPv6 address is in brackets
---@field port integer

---@class skyloom.ClusterSettings
---@field servers skyloom.NatsEndpoint[]
---@field user? string
---@field password? string
---@field token? string
local settings = { servers = {}, secure = false }

---@param key string
---@return string? path
local function file(key)
	local path = skynet.getenv(key)
	if not path then return nil end
	path = path:find "^/" and path or node.config_folder() .. "/" .. path
	local opened <close>, failure = io.open(path)
	if not opened then error(('cannot read the file that the config key "%s" names: %s'):format(key, failure), 0) end
	return path
end

---The NATS client puts a login into JSON as it stands, so it is given JSON's escapes in place of the URL's.
---@param text? string
---@return string?
local function credential(text)
	local plain = text and text:gsub("%%(%x%x)", function(digits) return string.char(tonumber(digits, 16)) end)
	return plain and (plain:gsub('[%c"\\]', function(character) return ("\\u%04x"):format(character:byte()) end))
end

---@param text string a host, with or without a port
---@return skyloom.NatsEndpoint?
function settings.parse_endpoint(text)
	local host, port = text:match "^(.-):(%d+)$"
	host, port = host or text, tonumber(port) or DEFAULT_PORT
	local is_host = host:find "^[%w_.-]+$" or host:find "^%[[%x:.]+%]$"
	return is_host and port >= 1 and port <= 65535 and { host = host, port = port } or nil
end

---@type string?
local common_login

---@param url string
local function add_server(url)
	local scheme, rest = url:match "^(%a+)://(.-)/?$"
	local login, address = (rest or ""):match "^(.*)@(.*)$"
	local endpoint = settings.parse_endpoint(address or rest or "")
	if scheme ~= "nats" and scheme ~= "tls" or not endpoint then
		error('the config key "cluster" takes URLs such as nats://user:password@host:4222 or tls://host, with commas '
			.. "between them (in a password, write a comma as %2C and a space as %20)", 0)
	end
	table.insert(settings.servers, endpoint)
	settings.secure = settings.secure or scheme == "tls"
	if login then
		if login ~= (common_login or login) then
			error('the URLs in the config key "cluster" have different logins: give one, which serves for all', 0)
		end
		common_login = login
		local user, password = login:match "^(.-):(.*)$"
		settings.user, settings.password = credential(user), credential(password)
		settings.token = not user and credential(login) or nil
	end
end

for _, url in ipairs(identity.names_in "cluster") do
	add_server(url)
end

if not skynet.getenv "node" then error('a node of a cluster needs a name of its own: set the config key "node"', 0) end
identity.check_name("node", identity.name)
if not (skynet.getenv "database" or "postgres://"):find "^postgres%a*://" then
	error('the nodes of a cluster share one database: set the config key "database" to a postgresql:// URL', 0)
end

settings.lease = config.seconds("cluster_lease", DEFAULT_LEASE, 0.5, 3600)
settings.timeout = config.seconds("cluster_timeout", 10, 0.01, 3600)
settings.unsent_bytes = config.integer("cluster_unsent_bytes", DEFAULT_UNSENT_BYTES, 1, 1 << 31)
settings.replicas = skynet.getenv "cluster_replicas" and config.integer("cluster_replicas", 1, 1, 5)

---NATS has turned out to be a cluster.
function settings.expect_elections()
	if not skynet.getenv "cluster_lease" then settings.lease = LEASE_FOR_ELECTIONS end
end

settings.credentials, settings.authority = file "cluster_credentials", file "cluster_ca"
settings.certificate, settings.key = file "cluster_certificate", file "cluster_key"
if (settings.certificate == nil) ~= (settings.key == nil) then
	error('the config keys "cluster_certificate" and "cluster_key" go together', 0)
end
settings.secure = settings.secure or (settings.authority or settings.certificate) ~= nil
local has_login = (settings.user or settings.token or settings.credentials or "") ~= ""
-- With neither TLS nor a trusted network, only a login keeps others out.
settings.is_exposed = not (config.flag("cluster_trusted_network", false) or settings.secure)
settings.is_loopback_only = settings.is_exposed and not has_login

---Makes any text one word of a subject, or of a stream's name.
---@param text string
---@return string
function settings.word(text)
	return (text:gsub("[^%w_-]", function(character) return ("=%02x"):format(character:byte()) end))
end

local cluster_name = settings.word(identity.check_name("cluster_name", skynet.getenv "cluster_name" or "default"))
settings.prefix, settings.stream = "skyloom." .. cluster_name, "skyloom_" .. cluster_name

return settings
