// What the server sends.

export interface Thing {
  kind: "ship" | "star" | "bumper";
  x: number;
  y: number;
  size: number;
  /** Of a star. */
  value: number;
  // The rest is of a ship.
  owner?: number;
  name: string;
  hue: number;
  score: number;
  heading: number;
  items: Record<string, boolean>;
  away: boolean;
  dashing?: boolean;
  dazed?: boolean;
  // Only its owner gets the rest.
  charge: number;
  vx: number;
  vy: number;
  /** Its share of the full speed. */
  pace: number;
  /** The seconds that are left of a dash, and of a daze. */
  dash: number;
  daze: number;
}

/** What the page sends in each tick. */
export interface Controls {
  x: number;
  y: number;
  dash: boolean;
}

export interface Standing {
  id: number;
  name: string;
  hue: number;
  score: number;
  /** A computer pilot has none. */
  owner?: number;
}

export interface State {
  phase: "playing" | "podium";
  duel: boolean;
  radius: number;
  speed: number;
  dash_speed: number;
  dash_seconds: number;
  recharge_seconds: number;
  seconds: number;
  standings: Standing[];
  podium?: Standing[];
  shower?: { x: number; y: number };
}

export interface Profile {
  name: string;
  coins: number;
  best: number;
  items: Record<string, boolean>;
}

export interface Ware {
  id: string;
  name: string;
  price: number;
  about: string;
}

export interface Entry {
  rank: number;
  player: number;
  score: number;
  data: { name: string };
}

export type Arena = import("/skyloom.js").Room<Thing, State>;
export type Seen = import("/skyloom.js").Entity<Thing>;
