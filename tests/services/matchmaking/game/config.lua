start = "main"
ticket_limit = 50
