-- The encodings, hashes and login primitives that Skynet's game clients use. DES and the 64-bit key exchange are weak
-- by today's standards. They exist for those clients: use TLS to keep a connection secret.
--!reload run *
--!reload replay randomkey
local crypt = require "skyloom.internal.skynet.crypt"

return {
	padding = { iso7816_4 = 0, pkcs7 = 1 },

	---@type fun(bytes: string): string
	base64encode = crypt.base64encode,
	---Skips line breaks, and needs no padding.
	---@type fun(text: string): string
	base64decode = crypt.base64decode,
	---@type fun(bytes: string): string
	hexencode = crypt.hexencode,
	---@type fun(text: string): string
	hexdecode = crypt.hexdecode,
	---The key is repeated.
	---@type fun(text: string, key: string): string
	xor_str = crypt.xor_str,

	---@type fun(text: string): string
	sha1 = crypt.sha1,
	---@type fun(key: string, text: string): string
	hmac_sha1 = crypt.hmac_sha1,

	---Single DES in ECB mode, with a key of 8 bytes.
	---@type fun(key: string, text: string, padding?: integer): string
	desencode = crypt.desencode,
	---@type fun(key: string, text: string, padding?: integer): string
	desdecode = crypt.desdecode,

	-- The keys, arguments and results of these are 8 bytes long, except for a `text`.

	---@type fun(): string
	randomkey = crypt.randomkey,
	---@type fun(text: string): string
	hashkey = crypt.hashkey,
	---@type fun(x: string, y: string): string
	hmac64 = crypt.hmac64,
	---@type fun(x: string, y: string): string
	hmac64_md5 = crypt.hmac64_md5,
	---@type fun(key: string, text: string): string
	hmac_hash = crypt.hmac_hash,
	---@type fun(private_key: string): string
	dhexchange = crypt.dhexchange,
	---@type fun(public_key: string, private_key: string): string
	dhsecret = crypt.dhsecret,
}
