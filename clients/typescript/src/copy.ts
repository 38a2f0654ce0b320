import type { Fields } from "./wire.js";

export const isObject = (value: unknown): value is Fields => typeof value === "object" && value !== null;

/** Of JSON values. It is several times as fast as `structuredClone`. */
export function copyOf<Value>(value: Value): Value {
  if (!isObject(value)) return value;
  if (Array.isArray(value)) return value.map(copyOf) as Value;
  const copy: Fields = { ...value };
  for (const key in copy) if (isObject(copy[key])) copy[key] = copyOf(copy[key]);
  return copy as Value;
}
