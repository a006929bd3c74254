import { withCluster } from '@winnode/cluster/command';
import { coreError, count, ExitCode, isWinnodeError } from '@winnode/core';
import { networkOptionsFrom, type CommandContext, type CommandResult } from '@winnode/core/cli';
import { fetchPayload } from './fetch.js';
import type { FetchArguments } from './flags.js';

async function clusterVersion(args: FetchArguments, context: CommandContext): Promise<string> {
  const hint = 'Give --kubernetes-version, or a --kubeconfig to read it from a cluster.';
  try {
    const info = await withCluster(args, context, (cluster) =>
      cluster.get<{ gitVersion?: string }>('/version'),
    );
    if (info?.gitVersion) return info.gitVersion;
  } catch (error) {
    const hasNoCluster =
      args.kubeconfig === undefined && isWinnodeError(error) && error.exitCode === ExitCode.badInput;
    throw hasNoCluster ? coreError('USAGE', error.message, { cause: error, hint }) : error;
  }
  throw coreError('BAD_INPUT', "The kubeconfig's server reports no version.", { hint });
}

export async function runFetch(args: FetchArguments, context: CommandContext): Promise<CommandResult> {
  const { dir, containerdVersion, mirror, cacheDir, with: parts } = args;
  const kubernetesVersion = args.kubernetesVersion ?? (await clusterVersion(args, context));
  const { changed, ...data } = await fetchPayload({
    ...context,
    ...networkOptionsFrom(args),
    dir,
    kubernetesVersion,
    containerdVersion,
    mirror,
    cacheDir,
    parts,
  });
  const { components, downloads } = data;
  const what = `${data.dir}: Kubernetes ${components.kubernetes}, containerd ${components.containerd}.`;
  if (!changed) return { changed, data, text: `No change to ${what}` };
  const text = context.dryRun
    ? [`Would fetch into ${what}`, ...downloads.map((url) => `  ${url}`)].join('\n')
    : `Fetched ${count(downloads.length, 'download')} into ${what}`;
  return { changed, data, text };
}
