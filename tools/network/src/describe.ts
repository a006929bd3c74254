import { count } from '@winnode/core';
import { foldLines, type CommandContext } from '@winnode/core/cli';
import type { NetworkStatus } from './inspect.js';

export function describeChanges({ name, changes }: NetworkStatus): string {
  const lines = changes.flatMap(({ object, action, text, disturbsLinux }, index) => [
    ...(object === changes[index - 1]?.object ? [] : [`  ${action} ${object}`]),
    `      ${disturbsLinux ? 'DISTURBS LINUX PODS: ' : ''}${text}.`,
  ]);
  return [`${name} needs ${count(changes.length, 'change')} for Windows pods:`, ...lines].join('\n');
}

export function describeStatus({ name, ready, problems, fix }: NetworkStatus): string {
  const verdict = `Network plugin: ${name}. The cluster is ${ready ? '' : 'not '}ready for Windows pods.`;
  return [verdict, ...problems.map((problem) => `  - ${problem}`), ...(fix ? [fix] : [])].join('\n');
}

/** Shows each change, also with --yes. A dry run has them in its result. */
export async function confirmOnTerminal(status: NetworkStatus, context: CommandContext): Promise<void> {
  if (context.dryRun || status.changes.length === 0) return;
  context.write('stderr', `${foldLines(describeChanges(status), process.stderr.columns)}\n`);
  const disturbs = status.changes.some(({ disturbsLinux }) => disturbsLinux);
  await context.confirm(`Change the cluster${disturbs ? ", and briefly cut Linux pods' traffic" : ''}?`);
}
