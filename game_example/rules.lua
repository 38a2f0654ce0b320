-- The numbers of the game. Change one and save the file: the running match follows.
return {
	stars = 45, -- how many lie about
	ships = 5, -- computer pilots fill the arena up to this
	radius = 760,

	speed = 300,
	dash_speed = 900,
	dash_seconds = 0.3,
	recharge_seconds = 2.5,
	spill = 1 / 3, -- the share of its stars that a rammed ship loses

	round_seconds = 60,
	podium_seconds = 7,
	shower_seconds = 15, -- between two showers of big stars
	winners_bonus = 10,

	shop = {
		{ id = "trail", name = "Comet tail", price = 25, about = "Fly with a burning tail." },
		{ id = "magnet", name = "Magnet", price = 60, about = "Pull in stars from further away." },
		{ id = "turbo", name = "Turbo", price = 100, about = "Your dash recharges a third sooner." },
		{ id = "shield", name = "Shield", price = 150, about = "Spill half as much when you are rammed." },
	},
}
