export * from './cli/command.js';
export * from './cli/config-flag.js';
export { flagGroup, flagName, flagSections, flagsOf, usageOf } from './cli/declarations.js';
export { foldLines } from './cli/fold.js';
export { helpPages } from './cli/help.js';
export * from './cli/network-flags.js';
export { formatError } from './cli/report.js';
export { runTool, runTools } from './cli/run.js';
export { formatTable } from './cli/table.js';
