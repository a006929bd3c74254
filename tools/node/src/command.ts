import { takesConfig } from '@winnode/cluster/command';
import type { Tool } from '@winnode/core/cli';
import manifest from '../package.json' with { type: 'json' };
import { approveCommand } from './commands/approve.js';
import { cordonCommand, deleteCommand, labelCommand, uncordonCommand } from './commands/changes.js';
import { verifyCommand, waitCommand } from './commands/checks.js';
import { drainCommand } from './commands/drain.js';

export { clusterFlags, pluginTerminalOf, withCluster } from '@winnode/cluster/command';
export { drainFlags, drainOptionsFrom } from './commands/drain.js';

export const tool: Tool = {
  version: manifest.version,
  groups: { node: "Work on the cluster's side of a node" },
  commands: [
    approveCommand,
    waitCommand,
    labelCommand,
    verifyCommand,
    cordonCommand,
    uncordonCommand,
    drainCommand,
    deleteCommand,
  ].map((command) => takesConfig(command)),
};
