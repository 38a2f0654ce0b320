def db(game, *words, status=0, **env):
    """Runs `skyloom db`, checks its exit status, and returns its output."""
    command = game.launcher.run("db", *words, env=env)
    assert command.exit_status() == status, command.log()
    return command.log()
