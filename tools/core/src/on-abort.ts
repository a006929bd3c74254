const relays = new WeakMap<AbortSignal, { listeners: Set<() => void>; relay: () => void }>();

/** Gives the function that stops listening. All calls share one listener, as Node warns of many on a caller's signal. */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  const own = new Set<() => void>();
  const shared = relays.get(signal) ?? { listeners: own, relay: () => own.forEach((each) => each()) };
  relays.set(signal, shared);
  if (shared.listeners.size === 0) signal.addEventListener('abort', shared.relay);
  shared.listeners.add(listener);
  return () => {
    shared.listeners.delete(listener);
    if (shared.listeners.size === 0) signal.removeEventListener('abort', shared.relay);
  };
}
