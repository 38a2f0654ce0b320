start = "main"
crashes = 100
