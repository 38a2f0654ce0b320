-- The encodings, hashes and login primitives that Skynet's game clients use. DES and the 64-bit key exchange are weak
-- by today's measure: they are here for those clients, and TLS is what keeps a connection secret.
--!reload run *
--!reload tape randomkey
local native = require "skyloom.internal.skynet.crypt"

return {
	padding = { iso7816_4 = 0, pkcs7 = 1 },

	---@type fun(bytes: string): string
	base64encode = native.base64encode,
	---Skips line breaks, and needs no padding.
	---@type fun(text: string): string
	base64decode = native.base64decode,
	---@type fun(bytes: string): string
	hexencode = native.hexencode,
	---@type fun(text: string): string
	hexdecode = native.hexdecode,
	---The key is repeated.
	---@type fun(text: string, key: string): string
	xor_str = native.xor_str,

	---@type fun(text: string): string
	sha1 = native.sha1,
	---@type fun(key: string, text: string): string
	hmac_sha1 = native.hmac_sha1,

	---Single DES in ECB mode, with a key of 8 bytes.
	---@type fun(key: string, text: string, padding?: integer): string
	desencode = native.desencode,
	---@type fun(key: string, text: string, padding?: integer): string
	desdecode = native.desdecode,

	-- The keys, arguments and results of these are 8 bytes long, except for a `text`.

	---@type fun(): string
	randomkey = native.randomkey,
	---@type fun(text: string): string
	hashkey = native.hashkey,
	---@type fun(x: string, y: string): string
	hmac64 = native.hmac64,
	---@type fun(x: string, y: string): string
	hmac64_md5 = native.hmac64_md5,
	---@type fun(key: string, text: string): string
	hmac_hash = native.hmac_hash,
	---@type fun(private_key: string): string
	dhexchange = native.dhexchange,
	---@type fun(public_key: string, private_key: string): string
	dhsecret = native.dhsecret,
}
