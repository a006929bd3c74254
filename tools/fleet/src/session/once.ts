/** Does the work once for arguments that are equal as JSON. Work that failed is tried again by the next caller. */
export function once<Argument, Result>(
  work: (argument: Argument) => Promise<Result>,
): (argument: Argument) => Promise<Result> {
  const results = new Map<string, Promise<Result>>();
  return (argument) => {
    const key = JSON.stringify([argument]);
    const result =
      results.get(key) ??
      work(argument).catch((error: unknown) => {
        results.delete(key);
        throw error;
      });
    results.set(key, result);
    return result;
  };
}
