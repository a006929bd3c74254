/** Does the work once for arguments that are equal as JSON. Work that failed is tried again by the next caller. */
export function once<Argument, Result>(
  work: (argument: Argument, signal?: AbortSignal) => Promise<Result>,
): (argument: Argument, signal?: AbortSignal) => Promise<Result> {
  const results = new Map<string, Promise<Result>>();
  return (argument, signal) => {
    const key = JSON.stringify([argument]);
    const result =
      results.get(key) ??
      work(argument, signal).catch((error: unknown) => {
        results.delete(key);
        throw error;
      });
    results.set(key, result);
    return result;
  };
}
