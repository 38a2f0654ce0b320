start = "main"
database = "game.db" -- a SQLite file beside this one; delete game.db* to start afresh
port = 8080 -- the page, and WebSocket clients
port2 = 8081 -- TCP clients
admin = "127.0.0.1:8082" -- the dashboard, and /metrics
watch = true -- apply Lua files as they are saved
