-- A room that only waits for players.
return { empty_seconds = math.huge }
