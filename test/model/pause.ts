/** By the global timer, so that it follows the virtual clock where one runs. */
export const pause = (ms: number) => new Promise<void>((resolve) => setTimeout(resolve, ms));
