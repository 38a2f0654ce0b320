start = "main"
database = "game.db" -- a SQLite file beside this one; delete game.db* to start afresh
port = 8080 -- the page, and WebSocket clients
port2 = 8081 -- TCP clients
admin = "127.0.0.1:8082" -- the dashboard, and /metrics
handler_timeout = 5 -- a loop that never ends is interrupted, so it cannot freeze the game
watch = true -- apply Lua files as they are saved
