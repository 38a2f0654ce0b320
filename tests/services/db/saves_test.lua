-- config: {"database_timeout": 60}
local skynet = require "skynet"
local case = require "case"
local db = require "skyloom.db"
local requests = require "db_requests"
local values = require "skyloom.internal.wire.values"

local call, new_player = requests.call, requests.new_player

local function encode(value) return values.encode("value", value) end
local function set(key, value) return "\1" .. encode(key) .. encode(value) end
local function state_of(player) return values.decode(select(2, assert(call("stored_state", player)))) end

local function save(player, epoch, revision, more)
	return call("save_player", player, epoch, revision, more.needed or 0, more.tail or "", more.older or false,
		more.whole and encode(more.whole) or false, 3, "defaults", more.posts or {}, more.consumed or {})
end

local function chunks_of(player)
	return db.query("SELECT count(*) AS n FROM skyloom_changes WHERE player = ?", player)[1].n
end

case("a_player_that_was_never_saved_has_no_state", function()
	local player, epoch = new_player()
	case.equal({ call("load_player", player) }, { true, epoch + 1, 0, nil, nil, "", 0 })
	case.equal({ call("stored_state", player) }, { true })
	case.equal({ call("load_player", 999) }, { false, "there is no player 999" })
end)

case("a_state_is_its_last_whole_form_then_its_chunks_then_its_tail", function()
	local player, epoch = new_player()
	assert(select(2, save(player, epoch, 1, { whole = { a = 0 }, older = set("gone", 1) })))
	assert(select(2, save(player, epoch, 2, { whole = { a = 1, b = 1, c = 1 }, older = set("b", 2) })))
	assert(select(2, save(player, epoch, 3, { older = set("b", 3) .. set("c", 3), tail = set("lost", 1) })))
	case.equal({ call("save_player", player, epoch, 4, 3, set("c", 4)) }, { true, true })
	local _, later, version, state, defaults, tail, bytes = call("load_player", player)
	case.equal({ version, defaults, tail, bytes }, { 3, "defaults", set("c", 4), 3 * #set("b", 2) })
	case.equal(values.decode(state), { a = 1, b = 3, c = 4 })
	assert(select(2, save(player, later, 1, { older = set("b", 5), tail = set("a", 6) })))
	case.equal(state_of(player), { a = 6, b = 5, c = 3 })
	assert(call("fold_player", player))
	case.equal({ chunks_of(player), state_of(player) }, { 0, { a = 6, b = 5, c = 3 } })
	assert(select(2, call("save_player", player, later, 2, 1, "")))
	case.equal(state_of(player), { a = 1, b = 5, c = 3 })
end)

case("each_save_of_a_batch_gets_its_own_answer", function()
	local players = {}
	for index = 1, 20 do
		local player, epoch = new_player()
		save(player, epoch, 2, { whole = {} })
		players[index] = { player, epoch }
	end
	local kinds = {
		{ epoch = 0, revision = 3, needed = 2, answer = { true, true }, is_stored = true },
		{ epoch = 0, revision = 2, needed = 1, answer = { true, true } },
		{ epoch = 0, revision = 9, needed = 5, answer = { true, false, 2 } },
		{ epoch = -1, revision = 9, needed = 0, answer = { true, false } },
	}
	requests.together(40, function(number)
		local index = 20 - (number - 1) // 2
		local kind, player, epoch = kinds[index % 4 + 1], table.unpack(players[index])
		local answer = { call("save_player", player, epoch + kind.epoch, kind.revision, kind.needed, set("n", index)) }
		case.equal(answer, kind.answer)
		case.equal(state_of(player), { n = kind.is_stored and index or nil })
	end)
end)

case("folds_lose_no_save_that_comes_meanwhile", function()
	requests.together(8, function()
		local player, epoch = new_player()
		local expected = {}
		for revision = 1, 40 do
			local is_whole = revision % 15 == 1
			expected = is_whole and {} or expected
			expected[revision] = true
			skynet.send("skyloom.db", "lua", "fold_player", player)
			assert(select(2, save(player, epoch, revision, { whole = is_whole and {}, older = set(revision, true) })))
			case.equal(state_of(player), expected)
		end
	end)
end)

case("damaged_changes_fail_a_load_and_a_fold_and_are_left_alone", function()
	local player, epoch = new_player()
	save(player, epoch, 1, { whole = {}, older = "\99" })
	for _, operation in ipairs { "load_player", "fold_player", "stored_state" } do
		local ok, reason = call(operation, player)
		assert(not ok and reason:find "damaged", reason)
	end
	case.equal(chunks_of(player), 1)
end)

case("a_save_that_is_sent_again_posts_its_letters_once", function()
	local player, epoch = new_player()
	for _ = 1, 2 do
		case.equal({ save(player, epoch, 1, { posts = { player, "gift", "", 0, false, "score", "", 0 } }) }, { true, true })
	end
	case.equal(db.query("SELECT recipient, name FROM skyloom_mail WHERE sender = ? ORDER BY id", player),
		{ { recipient = player, name = "gift" }, { recipient = 0, name = "score" } })
	local _, letters = call("read_mail", player, {})
	case.equal({ save(player, epoch, 2, { consumed = { letters[1].id } }) }, { true, true })
	case.equal({ save(player, epoch, 3, { consumed = { letters[1].id } }) }, { true, false })
end)

case("letters_are_read_once_they_are_due_and_in_that_order", function()
	local player, epoch = new_player()
	local in_an_hour = math.floor(skynet.time() * 1000) + 3600000
	save(player, epoch, 1, { posts = {
		player, "later", "", in_an_hour, player, "fourth", "", 9, player, "third", "", 5,
		player, "first", "", 0, 999, "second", "", in_an_hour,
	} })
	local function read(known)
		local _, letters, more, seconds = call("read_mail", player, known)
		assert(not more and seconds > 3000 and seconds < 3601, seconds)
		local names = {}
		for index, letter in ipairs(letters) do names[index] = letter.name end
		return table.concat(names, " "), letters
	end
	local names, letters = read {}
	case.equal({ names, letters[2].meant_for }, { "first second third fourth", 999 })
	case.equal(read { letters[1].id, letters[3].id }, "second fourth")
	case.equal({ call("read_mail", (new_player()), {}) }, { true, {}, false })
end)

case.run()
