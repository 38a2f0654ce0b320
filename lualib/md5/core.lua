-- MD5, and the stream cipher that is built on it. A game's own md5.lua may build on this.
--!reload run *
local crypt = require "skyloom.internal.skynet.crypt"

local BLOCK = 16
local MAX_KEY = 256

---@class md5
local md5 = {
	---@type fun(text: string): string
	sum = crypt.md5,
}

---@param first string
---@param second string of the same length
---@return string
function md5.exor(first, second)
	if #first ~= #second then error(("the lengths must be equal, and are %d and %d"):format(#first, #second), 2) end
	return first == "" and "" or crypt.xor_str(first, second)
end

---Cipher feedback: each block is XORed with the MD5 of the cipher block before it and the key.
---@param text string
---@param key string
---@param seed string stands for the block before the first
---@param is_ciphered boolean
---@return string
local function run_cipher(text, key, seed, is_ciphered)
	if #key > MAX_KEY then error(("the key is longer than %d bytes"):format(MAX_KEY), 3) end
	local blocks, feedback = {}, seed .. ("\0"):rep(BLOCK - #seed)
	for start = 1, #text, BLOCK do
		local block = text:sub(start, start + BLOCK - 1)
		blocks[#blocks + 1] = crypt.xor_str(block, crypt.md5(feedback .. key))
		feedback = is_ciphered and block or blocks[#blocks]
	end
	return table.concat(blocks)
end

---@param text string
---@param key string
---@param seed? string up to 16 bytes; random if left out
---@return string
function md5.crypt(text, key, seed)
	seed = seed or crypt.randomkey()
	if #seed > BLOCK then error(("the seed is longer than %d bytes"):format(BLOCK), 2) end
	return string.pack("s1", seed) .. run_cipher(text, key, seed, false)
end

---@param text string what `md5.crypt` returned
---@param key string
---@return string
function md5.decrypt(text, key)
	local size = text:byte()
	if not size or size > BLOCK or size >= #text then error("this is no text that md5.crypt made", 2) end
	return (run_cipher(text:sub(size + 2), key, text:sub(2, size + 1), true))
end

return md5
