// Compiled against the installed package, as a user's code would be. It never runs.

import { Client, type ClientOptions, SkyloomError, type Status } from "skyloom-client";

export async function play(options: ClientOptions): Promise<number | Status> {
  const client = new Client("ws://127.0.0.1:8080", options);
  client.on<{ text: string }>("chat", ({ text }) => text.length);
  // @ts-expect-error: a time is a number
  await client.call("dig", {}, { timeout: "long" });
  client.onRoom<{ x: number }, { round: number }>((room) => {
    room.onEnter((entity) => entity.id + entity.x + room.state.round + room.smooth(entity, "x"));
    room.onEnter((own) => {
      const prediction = room.predict(own, "run", (state, args: { way: number }, dt) => {
        state.x += args.way * dt;
      });
      prediction.update({ way: 1 }).x.toFixed();
      prediction.once({ way: 2 });
      room.delay = room.delay > 500 ? undefined : 100;
      // @ts-expect-error: the step takes other arguments
      prediction.update({ speed: 1 });
    });
    // @ts-expect-error: entities have no such field
    room.onLeave((entity) => entity.z);
  });
  try {
    return (await client.call<{ gold: number }>("dig")).gold;
  } catch (error) {
    if (error instanceof SkyloomError && error.code === "too_poor") return client.status;
    throw error;
  }
}
