export const namePositional = { name: { describe: "The Node's name" } } as const;
