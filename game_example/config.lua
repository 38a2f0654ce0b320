start = "main"
database = "game.db" -- a SQLite file beside this one; delete it to start afresh
port = 8080 -- the page, and WebSocket clients
port2 = 8081 -- TCP clients
watch = true -- apply Lua files as they are saved
