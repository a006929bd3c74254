// A kubelet uses its labels and taints only to make a new Node. Changing them must not cost a working node a restart.
import type { ServiceDefinition } from '@winnode/core';
import { planServices, type ServiceInspection } from '@winnode/service';
import type { WantedNode } from '../survey/want.js';

const labelsFlag = '--node-labels';

export function kubeletFlag(services: readonly ServiceDefinition[] | undefined, flag: string): string {
  const args = services?.find(({ name }) => name === 'kubelet')?.args ?? [];
  return args.find((argument) => argument.startsWith(`${flag}=`))?.slice(flag.length + 1) ?? '';
}

/** As KEY=VALUE. */
export function kubeletLabels(services: readonly ServiceDefinition[] | undefined): string[] {
  return kubeletFlag(services, labelsFlag).split(',');
}

export function kubeletConfigPath({ spec }: WantedNode): string {
  return kubeletFlag(spec.services, '--config');
}

export function differsOnlyInTaints(want: WantedNode, path: string, textOnHost: string | undefined): boolean {
  const source = want.spec.files.find((file) => file.path === path)?.source;
  if (!want.node || path !== kubeletConfigPath(want) || !source || !('content' in source)) return false;
  const withoutTaints = (text = ''): string => text.replace(/^registerWithTaints:.*\n(?: .*\n)*/m, '');
  return withoutTaints(textOnHost) === withoutTaints(source.content.toString());
}

/** The wanted hashes, but for the kubelet's config, which the host then hashes as it is. */
export function hashesButKubeletConfig(want: WantedNode): Record<string, string> {
  return Object.fromEntries(
    Object.entries(want.fileHashes).filter(([path]) => path !== kubeletConfigPath(want)),
  );
}

/** The kubelet runs just as the host's record says, and only its labels are to differ from that. */
export function runsWithOtherLabelsOnly(want: WantedNode, inspection: ServiceInspection): boolean {
  const [recorded, wanted] = [want.state.record?.services, want.spec.services].map((services) =>
    services?.find(({ name }) => name === 'kubelet'),
  );
  if (!recorded || !wanted) return false;
  const launchOf = ({ exe, args = [], reads }: ServiceDefinition): string =>
    JSON.stringify([exe, args.filter((argument) => !argument.startsWith(`${labelsFlag}=`)), reads]);
  if (launchOf(recorded) !== launchOf(wanted)) return false;
  // The record masks passwords, so the wanted environment is compared with the service's own.
  const { services } = planServices([{ ...recorded, env: wanted.env }], inspection, {
    fileHashes: hashesButKubeletConfig(want),
  });
  return services.every(({ action }) => action === 'none');
}
