start = "main"
database = "game.db"
port = 8080

-- The dashboard, for this machine only. Port 0 takes any free one, and the log has the address.
admin = "127.0.0.1:0"
