-- Hashes and guesses: both are rationed, so that no one address can hold up the others or try many secrets.
local refusal = require "skyloom.internal.refusal"
local secrets = require "skyloom.internal.secrets"
local Throttle = require "throttle"
local Turnstile = require "turnstile"
local limits = require("limits").values

local HASHES_PER_ADDRESS = 4

local passwords = {}

local by_name = Throttle.new("guesses_per_name", "too many wrong passwords for this name")
local by_address = Throttle.new("guesses_per_address", "too many wrong guesses from this address")
---@type table<string, skyloom.Turnstile> for the addresses that are hashing
local turnstiles = setmetatable({}, { __mode = "v" })
local hashing = Turnstile.new()

---@param address string
---@param work function
---@return any
local function in_turn(address, work, ...)
	local own = turnstiles[address] or Turnstile.new()
	turnstiles[address] = own
	local most = limits.passwords_waiting
	local answer = own:pass(HASHES_PER_ADDRESS, most, hashing.pass, hashing, most, 0, work, ...)
	if answer == nil then refusal.raise("unavailable", "the server is stopping") end
	return answer
end

---Counts a wrong guess while `try` runs, so that guesses made at once count too, and for good if it gives false.
---@param address string
---@param name? string
---@param try fun(): any
---@return any
function passwords.guess(address, name, try)
	---@param times integer
	local function spend(times)
		by_address:spend(address, times)
		if name then by_name:spend(name, times) end
	end
	by_address:check(address)
	if name then by_name:check(name) end
	spend(1)
	local ok, outcome = pcall(try)
	if not ok or outcome then spend(-1) end
	if not ok then error(outcome, 0) end
	return outcome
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
---@return boolean matches
function passwords.check(address, name, password, hash)
	return in_turn(address, passwords.guess, address, name, function()
		if hash then return secrets.check_password(password, hash) end
		return secrets.hash_password(password) and false
	end)
end

return passwords
