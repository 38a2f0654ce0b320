-- Hashes and guesses: both are rationed, so that no one address can hold up the others or try many secrets.
local refusal = require "skyloom.internal.kit.refusal"
local secrets = require "skyloom.internal.gateway.secrets"
local Throttle = require "skyloom.internal.gateway.throttle"
local Semaphore = require "skyloom.internal.gateway.semaphore"
local limits = require("skyloom.internal.gateway.limits").values

local HASHES_PER_ADDRESS = 4

local passwords = {}

local by_name = Throttle.new("guesses_per_name", "too many wrong passwords for this name")
local by_address = Throttle.new("guesses_per_address", "too many wrong guesses from this address")
---@type table<string, skyloom.Semaphore> for the addresses that are hashing
local semaphores = setmetatable({}, { __mode = "v" })
local hashing = Semaphore.new()

---@param address string
---@param work function
---@return any
local function in_turn(address, work, ...)
	local own = semaphores[address] or Semaphore.new()
	semaphores[address] = own
	local most = limits.passwords_waiting
	local answer = own:pass(HASHES_PER_ADDRESS, most, hashing.pass, hashing, most, 0, work, ...)
	if answer == nil then refusal.raise("unavailable", "the server is stopping") end
	return answer
end

---@param outcome any
---@return boolean
local function is_wrong(outcome)
	return not outcome
end

---Counts a wrong guess if `try` gives false.
---@param address string
---@param name? string
---@param try fun(): any
---@return any
function passwords.guess(address, name, try)
	if not name then return by_address:run(address, is_wrong, try) end
	return by_address:run(address, is_wrong, by_name.run, by_name, name, is_wrong, try)
end

---@param address string
---@param password string
---@return string hash
function passwords.hash(address, password)
	return in_turn(address, secrets.hash_password, password)
end

---@param address string
---@param name string
---@param password string
---@param hash? string nil if nobody has the name, which takes as long as a wrong password
---@return boolean|string matches in place of true, a stronger hash if that one is cheaper than a new one
function passwords.check(address, name, password, hash)
	return in_turn(address, passwords.guess, address, name, function()
		if hash then return secrets.check_password(password, hash) end
		return secrets.hash_password(password) and false
	end)
end

return passwords
