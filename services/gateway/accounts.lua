-- Authenticates clients. Each login method returns a `LoginResult`, or raises a refusal.
local skynet = require "skynet"
local Semaphore = require "skyloom.internal.gateway.semaphore"
local Throttle = require "skyloom.internal.gateway.throttle"
local hooks = require "skyloom.internal.gateway.hooks"
local limits = require("skyloom.internal.gateway.limits").values
local logger = require "skyloom.internal.api.logger"
local passwords = require "skyloom.internal.gateway.passwords"
local refusal = require "skyloom.internal.kit.refusal"
local secrets = require "skyloom.internal.gateway.secrets"
local storage = require "skyloom.internal.db.storage"

local MAX_NAME, MAX_PASSWORD = 64, 1024
local TOKEN_BYTES = 32
local CHANGES_AN_ACCOUNT = { add_account = true, add_credential = true, replace_secret = true }

---The reply to a login.
---@class skyloom.LoginResult
---@field player integer
---@field token string
---@field session? string
---@field replayed? boolean

---Where a request comes from.
---@class skyloom.Origin
---@field address string
---@field client_key string the key under which limits count that address

local accounts = {}

-- The database works in order, so this bounds how far a storm of logins can delay a player's save.
local database = Semaphore.new()
local new_accounts = Throttle.new("accounts_per_address", "too many new accounts from this address", "success")
-- The highest id that has logged in here. New ids are above it, even if the database has been rolled back.
local highest_id = 0

---@param operation string
---@return any, any
local function ask(operation, ...)
	local ok, first, second = database:run(limits.logins_at_once, limits.logins_waiting, storage.try, operation, ...)
	if not ok then
		logger.warn(("a login failed, in %s: %s"):format(operation, first))
		if second and CHANGES_AN_ACCOUNT[operation] then refusal.raise("unconfirmed", "the database has not answered") end
		refusal.raise("unavailable", "the database is not available")
	end
	return first, second
end

---@param field string
---@param password any
local function check_password(field, password)
	if type(password) ~= "string" or #password == 0 or #password > MAX_PASSWORD then
		refusal.raise("bad_request", ('"%s" must be a string of 1 to %d bytes'):format(field, MAX_PASSWORD))
	end
end

---@param name any
---@param password any
local function check_credentials(name, password)
	local length = type(name) == "string" and utf8.len(name) or 0
	if length == 0 or length > MAX_NAME or name:find "[\0-\31\127]" then
		refusal.raise("bad_request", ('"name" must be 1 to %d characters, none of them a control'):format(MAX_NAME))
	end
	check_password("password", password)
end

---@param player integer
local function check_ban(player)
	local reason = ask("find_ban", player)
	if reason then refusal.raise("banned", reason) end
end

---@param player integer
---@param token string
---@return skyloom.LoginResult
local function result_for(player, token)
	highest_id = math.max(highest_id, player)
	return { player = player, token = token }
end

---@return string token, string digest
local function new_token()
	local token = secrets.random_hex(TOKEN_BYTES)
	return token, secrets.digest(token)
end

---@param player integer
---@return skyloom.LoginResult
local function issue_token(player)
	check_ban(player)
	local token, digest = new_token()
	ask("add_token", digest, player)
	return result_for(player, token)
end

---Only a created account counts against the address, so a client that is refused can try again.
---@param from skyloom.Origin
---@param add fun(digest: string): integer? stores the account, with its first token's digest
---@return skyloom.LoginResult? result nil if `add` returns no player
local function new_account(from, add)
	local token, digest = new_token()
	local player = new_accounts:run(from.client_key, add, digest)
	return player and result_for(player, token)
end

---@param from skyloom.Origin
---@param provider any
---@param proof any
---@return string kind, string identity
local function identify(from, provider, proof)
	if type(provider) ~= "string" then refusal.raise("bad_request", '"provider" must be a string') end
	if proof == nil then refusal.raise("bad_request", '"proof" is missing') end
	local code, message
	local identity = passwords.guess(from.client_key, nil, function()
		local found
		found, code, message = hooks.identify(provider, proof, from.address)
		return found
	end)
	return "identity:" .. provider, identity or refusal.raise(code, message)
end

---@param from skyloom.Origin
---@return skyloom.LoginResult
function accounts.add_guest(from)
	return assert(new_account(from, function(digest) return ask("add_guest", digest, highest_id) end))
end

---@param from skyloom.Origin
---@param name any
---@param password any
---@return skyloom.LoginResult
function accounts.register(from, name, password)
	check_credentials(name, password)
	local result = not ask("find_credential", "password", name)
		and new_account(from, function(digest)
			return ask("add_account", "password", name, passwords.hash(from.client_key, password), digest, highest_id)
		end)
	return result or refusal.raise("name_taken", "somebody has that name")
end

---@param from skyloom.Origin
---@param name any
---@param password any
---@return skyloom.LoginResult
function accounts.log_in(from, name, password)
	check_credentials(name, password)
	local player, hash = ask("find_credential", "password", name)
	local matches = passwords.check(from.client_key, name, password, hash)
	if not matches then refusal.raise("bad_credentials", "the name or the password is wrong") end
	local result = issue_token(player)
	-- Store the stronger hash, unless the password has changed meanwhile. If that fails, the next login tries again.
	if matches ~= true then skynet.fork(storage.try, "replace_secret", matches, player, hash) end
	return result
end

---@param from skyloom.Origin
---@param provider any
---@param proof any
---@return skyloom.LoginResult
function accounts.log_in_with(from, provider, proof)
	local kind, identity = identify(from, provider, proof)
	local player = ask("find_credential", kind, identity)
	if player then return issue_token(player) end
	local function add(digest) return ask("add_account", kind, identity, "", digest, highest_id) end
	-- `add` returns nothing if a concurrent first login has created the account.
	return new_account(from, add) or issue_token((ask("find_credential", kind, identity)))
end

---@param token string
---@return skyloom.LoginResult
function accounts.log_in_by_token(token)
	local player = ask("use_token", secrets.digest(token), math.ceil(limits.token_seconds * 1000))
	if not player then refusal.raise("bad_token", "the token is not valid") end
	check_ban(player)
	return result_for(player, token)
end

---Adds a login method to the player.
---@param from skyloom.Origin
---@param player integer
---@param args table a name and a password, or a provider and a proof
function accounts.link(from, player, args)
	local kind, name = "password", args.name
	if args.provider ~= nil then
		kind, name = identify(from, args.provider, args.proof)
	else
		check_credentials(name, args.password)
	end
	local secret = kind == "password" and passwords.hash(from.client_key, args.password) or ""
	if ask("add_credential", player, kind, name, secret) then return end
	if ask("credential_of", player, kind) then refusal.raise("already_linked", "the player has such a way in already") end
	refusal.raise("name_taken", "another player has that")
end

---Also revokes the player's tokens.
---@param from skyloom.Origin
---@param player integer
---@param args table the password and the new one
---@param except string the digest of a token that stays valid
function accounts.change_password(from, player, args, except)
	check_password("password", args.password)
	check_password("new_password", args.new_password)
	local name, old = ask("credential_of", player, "password")
	if not name then refusal.raise("bad_request", "the player has no password (use sys.link)") end
	local new
	while passwords.check(from.client_key, name, args.password, old) do
		new = new or passwords.hash(from.client_key, args.new_password)
		if ask("replace_secret", new, player, old, player, except) then return end
		-- Another change came first, or a login has rehashed the same password.
		old = select(2, ask("credential_of", player, "password"))
	end
	refusal.raise("bad_credentials", "the password is wrong")
end

---Invalidates a token, unless it is a guest's.
---@param digest string
---@return boolean ok
function accounts.retire_token(digest)
	return storage.try("retire_token", digest) == true
end

return accounts
