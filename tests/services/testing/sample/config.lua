start = "main"
database = "never.db"
logger = "never.log"
preload = "preload.lua"
