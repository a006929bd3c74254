import { withCluster } from '@winnode/cluster/command';
import { coreError, count, type TextSource } from '@winnode/core';
import {
  networkOptionsFrom,
  type CommandContext,
  type CommandResult,
  type FlagArguments,
} from '@winnode/core/cli';
import { joinCommands } from '@winnode/fleet';
import { ignitionSourceFrom, resolveIgnition } from '@winnode/ignition';
import { openPayload } from '@winnode/payload';
import { discoverCluster } from './cluster/discover.js';
import type { renderFlags } from './flags.js';
import { readFacts, readSettings, type Configured } from './input-files.js';
import { loadSettings } from './load-settings.js';
import { checkPayload } from './parts.js';
import { renderNode } from './render.js';
import { shellFor } from './tree/shell.js';
import { treeFiles } from './tree/tree.js';
import { writeTree } from './tree/write-tree.js';

export async function runRender(
  args: FlagArguments<typeof renderFlags>,
  context: CommandContext,
): Promise<CommandResult> {
  const { output } = args;
  const connected = await readFacts(args.facts);
  const {
    hostname,
    warning,
    payload: folder,
    nodeApiServer: server,
    ...configured
  }: Configured = args.config === undefined ? {} : await readSettings(args.config, connected, args.nodeName);
  const facts = { ...connected.facts, hostName: hostname ?? connected.facts.hostName };
  const identity = await loadSettings({
    nodeName: args.nodeName ?? configured.nodeName,
    nodeIp: args.nodeIp ?? configured.nodeIp,
  });
  const { payload: payloadFolder = folder, nodeApiServer = server } = args;
  if (payloadFolder === undefined) {
    throw coreError('USAGE', '--payload is required, unless the config names a folder for this host.', {
      hint: 'Make the folder with `winnode payload fetch`.',
    });
  }
  const payload = await openPayload(payloadFolder, context);
  checkPayload(payload);
  const ca: TextSource | undefined = args.ignitionCa === undefined ? undefined : { path: args.ignitionCa };
  const ignition =
    args.ignition === undefined
      ? undefined
      : await resolveIgnition(ignitionSourceFrom(args.ignition), {
          ...context,
          ...networkOptionsFrom(args),
          ca,
        });
  const cluster = await withCluster(args, context, (api) =>
    discoverCluster(api, { ...context, ignition, nodeApiServer }),
  );

  const spec = renderNode({ cluster, facts, payload, settings: { ...configured, ...identity } });
  if (warning) spec.warnings.push(warning);
  for (const each of spec.warnings) context.logger.warn(each);
  const files = treeFiles(spec);
  const changed = await writeTree(output, files, context);
  const clusterArgs = (['kubeconfig', 'context'] as const).flatMap((flag) =>
    args[flag] ? [`--${flag}`, args[flag]] : [],
  );
  const commands = joinCommands(spec, shellFor(output, clusterArgs));

  const { profile, nodeName, nodeIp, warnings } = spec;
  const outcome = changed ? (context.dryRun ? 'Would write' : 'Wrote') : 'No change to';
  return {
    changed,
    data: { output, profile, nodeName, nodeIp, warnings, files: files.map(({ name }) => name), commands },
    text: [
      `${outcome} ${count(files.length, 'file')} in ${output} for the ${profile} node ${nodeName} (${nodeIp}).`,
      'To join the host, set TARGET and run:',
      ...commands.map((command) => `  ${command}`),
    ].join('\n'),
  };
}
