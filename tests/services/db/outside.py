from services.game import lua


def outside_a_command(player, code):
    """Runs the code in a fork, where each `db` call commits by itself, and returns its result."""
    program = f"""local is_done, result
        skynet.fork(function() result, is_done = (function() {code} end)(), true end)
        while not is_done do skynet.sleep(1) end
        return result"""
    return lua(player, program)
