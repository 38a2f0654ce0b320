start = "main"
database = "game.db"
port = 8080

-- A handler that computes for this many seconds is interrupted, so a loop that never ends cannot freeze the game.
handler_timeout = 5
