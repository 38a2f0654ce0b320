-- Who a client is. Each way in gives a pass, or raises a refusal.
local skynet = require "skynet"
local refusal = require "skyloom.internal.refusal"
local secrets = require "skyloom.internal.secrets"
local storage = require "skyloom.internal.storage"

local MAX_NAME, MAX_PASSWORD = 64, 1024
local TOKEN_BYTES = 32

---What a client is told when it has logged in.
---@class skyloom.Pass
---@field player integer
---@field token string
---@field session? string
---@field replayed? boolean

local accounts = {}

---@param operation string
---@return any, any
local function ask(operation, ...)
	local ok, first, second = storage.try(operation, ...)
	if not ok then
		skynet.error(("a login failed, in %s: %s"):format(operation, first))
		refusal.raise("unavailable", "the database is not available")
	end
	return first, second
end

---@generic T
---@param answer T? nil if too many hashes were waiting
---@return T
local function hashed(answer)
	if answer == nil then refusal.raise("rate_limited", "too many logins are waiting") end
	return answer
end

---@param name any
---@param password any
local function check_credentials(name, password)
	local length = type(name) == "string" and utf8.len(name) or 0
	if length == 0 or length > MAX_NAME or name:find "[\0-\31\127]" then
		refusal.raise("bad_request", ('"name" must be 1 to %d characters, none of them a control'):format(MAX_NAME))
	end
	if type(password) ~= "string" or #password == 0 or #password > MAX_PASSWORD then
		refusal.raise("bad_request", ('"password" must be a string of 1 to %d bytes'):format(MAX_PASSWORD))
	end
end

---@return string token, string digest
local function new_token()
	local token = secrets.random_hex(TOKEN_BYTES)
	return token, secrets.digest(token)
end

---@return skyloom.Pass
function accounts.add_guest()
	local token, digest = new_token()
	return { player = ask("add_guest", digest), token = token }
end

---@param name any
---@param password any
---@return skyloom.Pass
function accounts.register(name, password)
	check_credentials(name, password)
	local token, digest = new_token()
	local player = not ask("find_credential", "password", name)
		and ask("add_account", "password", name, hashed(secrets.hash_password(password)), digest)
	if not player then refusal.raise("name_taken", "somebody has that name") end
	return { player = player, token = token }
end

---@param name any
---@param password any
---@return skyloom.Pass
function accounts.log_in(name, password)
	check_credentials(name, password)
	local player, hash = ask("find_credential", "password", name)
	-- A wrong name takes as long as a wrong password.
	if not player then hashed(secrets.hash_password(password)) end
	if not player or not hashed(secrets.check_password(password, hash)) then
		refusal.raise("bad_credentials", "the name or the password is wrong")
	end
	local token, digest = new_token()
	ask("add_token", digest, player)
	return { player = player, token = token }
end

---@param token any
---@return skyloom.Pass
function accounts.redeem(token)
	if type(token) ~= "string" then refusal.raise("bad_request", '"token" must be a string') end
	local player = ask("use_token", secrets.digest(token), 365 * 86400 * 1000)
	if not player then refusal.raise("bad_token", "the token is not valid") end
	return { player = player, token = token }
end

---Makes a token useless, unless it is a guest's.
---@param token string
---@return boolean ok
function accounts.retire(token)
	return (storage.try("retire_token", secrets.digest(token)))
end

return accounts
