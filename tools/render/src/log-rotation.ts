// Which logs rotate themselves, and the task for the others.
import { taskFor } from '@winnode/network';
import type { NodeContext } from './node-context.js';
import type { OverlayNetwork, StartupTask } from './node-spec.js';
import type { Part } from './profile.js';
import { compareMinor } from './values.js';

export const logTaskName = 'winnode-logs';
const logFileFlag = '-log-file=';

function runnerRotates({ payload, kubeletVersion }: NodeContext): boolean {
  return compareMinor(payload.components['kube-log-runner'] ?? kubeletVersion, '1.34') >= 0;
}

export function logRunnerFlags(logFile: string, context: NodeContext): string[] {
  const rotation = runnerRotates(context) ? ['-log-file-size=100Mi', '-log-file-age=168h'] : [];
  return [logFileFlag + logFile, ...rotation];
}

export function logTask(
  script: string,
  parts: Part[],
  network: OverlayNetwork | undefined,
  context: NodeContext,
): StartupTask {
  const services = parts.flatMap(({ service }) => service ?? []);
  const daemonLogs = (network?.daemon?.args ?? []).filter((argument) => argument.startsWith(logFileFlag));
  const runnerLogs = [
    ...services.filter(({ underLogRunner }) => underLogRunner).map(({ logFile }) => logFile),
    ...daemonLogs.map((argument) => argument.slice(logFileFlag.length)),
  ];
  const logs = services.filter(({ logGrows }) => logGrows).map(({ logFile }) => logFile);
  const task = taskFor(logTaskName, script);
  return { ...task, args: [...task.args, ...logs, ...(runnerRotates(context) ? [] : runnerLogs)] };
}
