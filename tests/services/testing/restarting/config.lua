start = "main"
