"""The work for a letter does not grow with its player's earlier ones. PostgreSQL counts the rows that it reads."""

import pytest

from harness import wait_until
from services.game import expect_gift, lua, on_postgresql

pytestmark = on_postgresql


def rows_read(game, table):
    """A connection reports its counts at the latest when it ends."""
    game.node.stop()
    others = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'skyloom'"
    wait_until(lambda: not game.sql(others), "the node's connections to end")
    scanned = "SELECT seq_tup_read FROM pg_stat_user_tables WHERE relname = ?"
    indexed = "SELECT idx_tup_read FROM pg_stat_user_indexes WHERE relname = ?"
    return sum(count for query in (scanned, indexed) for (count,) in game.sql(query, table))


def test_a_post_does_not_read_the_players_earlier_keys(game):
    sender, away = game.start().guest(), game.guest()
    away.logout()
    lua(sender, 'for i = 1, 400 do require("skyloom.mail").post(args.to, "gift", 1, "prize " .. i) end', to=away.id)
    assert rows_read(game, "skyloom_mail_keys") < 400 * 5


@pytest.mark.parametrize("name", ["coin", "unknown"])
def test_a_login_reads_each_waiting_letter_a_few_times_even_if_they_fail(game, name):
    game.add("function mail.coin(player) player.state.gold = player.state.gold + 1 end")
    sender, away = game.start().guest(), game.guest()
    away.logout()
    lua(sender, "for _ = 1, 5000 do player:post(args.to, args.name, 1) end player:save()", to=away.id, name=name)
    assert game.again(away).call("look")["gold"] == (5000 if name == "coin" else 0)
    assert rows_read(game, "skyloom_mail") < 5000 * 15


def test_a_good_letter_still_comes_while_notices_share_looks_at_many_failed_ones(game):
    sender, player = game.start().guest(), game.guest()
    lua(sender, 'for _ = 1, 2000 do player:post(args.to, "unknown", 1) end', to=player.id)
    more = """for i = 1, 50 do require("skyloom.mail").post(args.to, "unknown", 1, args.seq .. " " .. i) end
        player:post(args.to, "gift", { amount = 1 })"""
    for seq in 1, 2:
        lua(sender, more, to=player.id, seq=seq)
        expect_gift(player, seq, sender, 1)
