-- Limits password hashes and guesses, so that one address can neither delay the others nor try many secrets.
local Semaphore = require "skyloom.internal.gateway.semaphore"
local Throttle = require "skyloom.internal.gateway.throttle"
local limits = require("skyloom.internal.gateway.limits").values
local refusal = require "skyloom.internal.kit.refusal"
local secrets = require "skyloom.internal.gateway.secrets"

local HASHES_PER_ADDRESS = 4

local passwords = {}

local by_name = Throttle.new("guesses_per_name", "too many wrong passwords for this name", "failure")
local by_address = Throttle.new("guesses_per_address", "too many wrong guesses from this address", "failure")
---@type table<string, skyloom.Semaphore> for the addresses that are hashing
local semaphores = setmetatable({}, { __mode = "v" })
local hashing = Semaphore.new()

---@param address string
---@param work function
---@return any
local function run_limited(address, work, ...)
	local own = semaphores[address] or Semaphore.new()
	semaphores[address] = own
	local max = limits.passwords_waiting
	local answer = own:run(HASHES_PER_ADDRESS, max, hashing.run, hashing, max, 0, work, ...)
	if answer == nil then refusal.raise("unavailable", "the server is stopping") end
	return answer
end

---Counts a wrong guess if `try` returns false.
---@param address string
---@param name? string
---@param try fun(): any
---@return any
function passwords.guess(address, name, try)
	if not name then return by_address:run(address, try) end
	return by_address:run(address, by_name.run, by_name, name, try)
end

---@param address string
---@param password string
---@return string hash
function passwords.hash(address, password)
	return run_limited(address, secrets.hash_password, password)
end

---@param address string
---@param name string
---@param password string
---@param hash? string nil for an unknown name, which takes as long as a wrong password
---@return boolean|string matches in place of true, a new hash if the stored one is too cheap
function passwords.check(address, name, password, hash)
	return run_limited(address, passwords.guess, address, name, function()
		if hash then return secrets.check_password(password, hash) end
		return secrets.hash_password(password) and false
	end)
end

return passwords
