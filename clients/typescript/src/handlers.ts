/**
 * Each handler runs in a microtask of its own. So one that throws is reported as uncaught and stops nothing here, and
 * one that calls the client finds it in a settled state.
 */
export class Handlers<Arguments extends unknown[]> {
  readonly #handlers = new Set<{ run: (...values: Arguments) => void }>();

  /** Returns a function that removes the handler. The new handler is first called with each of `missed`. */
  add(run: (...values: Arguments) => void, missed: Arguments[] = []): () => void {
    if (typeof run !== "function") throw new TypeError(`a handler must be a function, not ${String(run)}`);
    const handler = { run };
    this.#handlers.add(handler);
    for (const values of missed) this.#call(handler, values);
    return () => void this.#handlers.delete(handler);
  }

  emit(...values: Arguments): void {
    for (const handler of this.#handlers) this.#call(handler, values);
  }

  #call(handler: { run: (...values: Arguments) => void }, values: Arguments): void {
    queueMicrotask(() => this.#handlers.has(handler) && handler.run(...values));
  }
}
