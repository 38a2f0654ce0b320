-- skynet.crypt and md5: the standard encodings, hashes and DES.
local case = require "case"
local crypt = require "skynet.crypt"
local damage = require "damage"
local md5 = require "md5"

local hex = crypt.hexencode

case("base64_pads_when_encoding_and_forgives_line_breaks_and_missing_padding", function()
	for plain, coded in pairs { [""] = "", s = "cw==", sk = "c2s=", sky = "c2t5", ["\251\255\0"] = "+/8A" } do
		case.equal({ crypt.base64encode(plain), crypt.base64decode(coded) }, { coded, plain })
	end
	case.equal(crypt.base64decode "c2t5\r\nbG9vbQ", "skyloom")
	case.fails(crypt.base64decode, "c")
end)

case("hex_is_lower_case_and_xor_str_repeats_its_key", function()
	case.equal({ hex "\0\171\255", crypt.hexdecode "00abff" }, { "00abff", "\0\171\255" })
	case.fails(crypt.hexdecode, "abc")
	case.equal(crypt.xor_str("abcde", "\1\32"), "`BbDd")
	case.fails(crypt.xor_str, "abc", "")
end)

case("sha1_and_hmac_sha1_return_raw_bytes_and_the_key_comes_first", function()
	case.equal(hex(crypt.sha1 "skyloom"), "3dea863508c4f0eb203e26be3ad5646447ae0c1e")
	case.equal(hex(crypt.hmac_sha1("key", "message")), "2088df74d5f2146b48146caf4965377e9d0be3a4")
	case.equal(hex(crypt.hmac_sha1(("k"):rep(100), "message")), "ffa8c379feae2f641360060a7fea60d79dbc9932")
end)

case("md5_sum_is_raw_sumhexa_and_hmacmd5_are_hex_and_the_key_comes_last", function()
	case.equal(md5.sumhexa "skyloom", "8ee5f4057fa574fc7b7543c70eefaaa8")
	case.equal(hex(md5.sum ""), "d41d8cd98f00b204e9800998ecf8427e")
	case.equal(md5.hmacmd5("message", "key"), "4e4748e62b463521f6775fbf921234b5")
end)

-- Single DES in ECB mode with an 8-byte key whose parity bits are ignored. Padding always adds 1 to 8 bytes:
-- by default (padding.iso7816_4, 0) one 0x80 and then zeros; with padding.pkcs7 (1), n bytes of value n.
case("des_pads_with_0x80_and_zeros_unless_pkcs7_is_asked_for", function()
	case.equal(crypt.padding, { iso7816_4 = 0, pkcs7 = 1 })
	for _, vector in ipairs {
		{ "", "aa474321f6ffa7e7" },
		{ "hello", "c74aab45e78fdc76" },
		{ "12345678", "9f1a74ec160843d7aa474321f6ffa7e7" },
		{ "hello", "df1b612c1a028aad", crypt.padding.pkcs7 },
		{ "12345678", "9f1a74ec160843d7974620abef5ef24a", crypt.padding.pkcs7 },
	} do
		local plain, coded, padding = table.unpack(vector)
		case.equal(hex(crypt.desencode("8bytekey", plain, padding)), coded)
		case.equal(crypt.desdecode("8bytekey", crypt.hexdecode(coded), padding), plain)
	end
end)

case("des_raises_on_a_bad_key_length_or_padding", function()
	case.fails(crypt.desencode, "short", "text")
	case.fails(crypt.desdecode, "8bytekey", "7 bytes")
	case.fails(crypt.desdecode, "8bytekey", crypt.hexdecode "df1b612c1a028aad")
end)

case("base64_round_trips_every_length_and_decodes_joined_texts", function()
	local bytes = ""
	for size = 0, 300 do
		case.equal(crypt.base64decode(crypt.base64encode(bytes)), bytes)
		bytes = bytes .. string.char(size * 37 % 256)
	end
	case.equal(crypt.base64decode "cw==c2s=c2t5", "ssksky")
	case.fails(crypt.base64decode, "c=w=")
	case.fails(crypt.base64decode, "c2t5====")
end)

case("des_keeps_text_that_ends_like_padding", function()
	for _, text in ipairs { "\128", "\128\0\0", "1234567\128", "\1", "123456\2\2" } do
		for _, padding in pairs(crypt.padding) do
			case.equal(crypt.desdecode("8bytekey", crypt.desencode("8bytekey", text, padding), padding), text)
		end
	end
	case.fails(crypt.desencode, "8bytekey", "text", 2)
end)

case("hmacs_take_an_empty_key", function()
	case.equal(hex(crypt.hmac_sha1("", "")), "fbdb1d1b18aa6c08324b7d64b71fb76370690e1d")
	case.equal(md5.hmacmd5("", ""), "74e6f7298a9c2d168935f58c001bad88")
end)

case("md5_has_a_stream_cipher_and_exor", function()
	local text = "a text of more than two blocks' length"
	local first_block = md5.exor(text:sub(1, 16), md5.sum("seed" .. ("\0"):rep(12) .. "key"))
	local second_block = md5.exor(text:sub(17, 32), md5.sum(first_block .. "key"))
	case.equal(md5.crypt(text, "key", "seed"):sub(1, 37), "\4seed" .. first_block .. second_block)
	case.equal(md5.decrypt(md5.crypt(text, "key"), "key"), text)
	case.equal({ md5.exor("ab", "\1\2"), md5.exor("", ""), require("md5.core").sum "x" }, { "``", "", md5.sum "x" })
	case.fails(md5.exor, "ab", "a")
	case.fails(md5.decrypt, "\20short", "key")
end)

case("damaged_text_decodes_to_what_its_digits_say_or_is_refused", function()
	math.randomseed(1)
	local marks = { "=", "A", "f", "0", "/", "-", " ", "\n", "\0", "\255" }
	for _ = 1, 3000 do
		local plain = damage.noise(12)
		local text = damage.done_to(crypt.base64encode(plain), marks)
		local ok, bytes = pcall(crypt.base64decode, text)
		local size = 0
		for run in text:gsub("[^%w+/=]", ""):gmatch "[^=]+" do size = size + #run * 3 // 4 end
		assert(ok and #bytes == size or not ok and bytes:find "invalid base64", text)

		text = damage.done_to(hex(plain), marks)
		ok, bytes = pcall(crypt.hexdecode, text)
		case.equal(ok and hex(bytes), #text % 2 == 0 and not text:find "%X" and text:lower())

		text = damage.done_to(crypt.desencode("8 bytes!", plain))
		ok, bytes = pcall(crypt.desdecode, "8 bytes!", text)
		assert(ok and crypt.desencode("8 bytes!", bytes) == text or not ok and bytes:find "DES text", hex(text))
	end
end)

case.run()
