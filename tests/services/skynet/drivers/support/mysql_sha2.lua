-- MySQL 8's default authentication.
local case = require "case"
local databases = require "databases"

local run = databases.run

case("a_first_login_and_a_cached_one_both_work", function()
	local admin = databases.mysql()
	run(admin, "CREATE USER newcomer IDENTIFIED BY 'a password that is longer than the scramble 密码'")
	case.equal(run(admin, "SELECT plugin FROM mysql.user WHERE user = 'newcomer'"),
		{ { plugin = "caching_sha2_password" } })
	local options = { user = "newcomer", password = "a password that is longer than the scramble 密码", database = false }
	for _ = 1, 2 do
		for _ = 1, 2 do case.equal(databases.mysql(options):query "SELECT CURRENT_USER() AS u", { { u = "newcomer@%" } }) end
		assert(case.fails(databases.mysql, { user = "newcomer", password = "wrong" }):find "Access denied")
		run(admin, "FLUSH PRIVILEGES") -- empties the cache
	end
end)

case("a_user_may_have_no_password", function()
	run(databases.mysql(), "CREATE USER guest")
	case.equal(databases.mysql({ user = "guest", password = false, database = false }):ping().badresult, nil)
end)

case.run()
