import type { KubeConfigMap } from '@winnode/cluster';
import { messageOf, printable } from '@winnode/core';
import { patchEdit, type Edit, type ObjectName } from '../cluster/edits.js';
import { noServiceCidr, serviceCidrOf } from '../cluster/service-cidr.js';
import { isForWindows, type Survey } from '../cluster/survey.js';
import type { Finding } from '../plugin.js';
import { linuxSide, restart, unavailablePods } from './linux.js';
import { lowestWindowsVni, parseNetConf, windowsPort, withBackend, type NetConf } from './net-conf.js';

const key = 'net-conf.json';
const linuxDefaults = { vni: 1, port: 8472 };

function obstaclesIn(
  { type, ipv6, network, name }: NetConf,
  where: string,
): NonNullable<Finding['obstacles']> {
  return [
    type !== 'vxlan' &&
      type !== 'host-gw' && {
        problem: `Flannel's ${printable(type)} backend has no Windows side.`,
        fix: `Change Backend.Type in ${where} to vxlan or host-gw, and restart Flannel's pods.`,
      },
    (ipv6 || !network) && {
      problem: 'Flannel for Windows needs an IPv4 Network, and has no IPv6.',
      fix: `Give Windows nodes an IPv4 cluster of their own, or correct ${where}.`,
    },
    !/^\w[\w.-]*$/.test(name) && {
      problem: `Backend.Name in ${where} cannot be the name of a folder on Windows.`,
      fix: 'Remove it. Linux does not use it.',
    },
  ].filter((obstacle) => obstacle !== false);
}

/** Left out, a value is one thing on Linux and another on Windows, with no error. So each must be written out. */
function backendChanges(netConf: NetConf): { field: string; from: number | boolean; to: number | boolean }[] {
  if (netConf.type !== 'vxlan') return [];
  const { vni = linuxDefaults.vni, port = linuxDefaults.port } = netConf;
  return [
    { field: 'VNI', from: vni, to: Math.max(vni, lowestWindowsVni) },
    { field: 'Port', from: port, to: windowsPort },
    { field: 'DirectRouting', from: netConf.directRouting, to: false },
    { field: 'GBP', from: netConf.gbp, to: false },
  ].filter(({ from, to }) => from !== to);
}

function configEdit(object: ObjectName, configMap: KubeConfigMap, netConf: NetConf, patch: object): Edit[] {
  return patchEdit(
    object,
    configMap,
    backendChanges(netConf).map(({ field, from, to }) => ({
      problem: `Flannel's ${field} is ${from}, and Windows needs ${to}.`,
      text: `Change ${field} from ${from} to ${to}${field === 'Port' ? ', a UDP port that must be open between all nodes' : ''}`,
      disturbsLinux: true,
      patch,
    })),
  );
}

export async function examineFlannel(survey: Survey): Promise<Finding | undefined> {
  const sets = survey.daemonSets.filter(({ metadata }) => /flannel/.test(metadata.name));
  const linux = sets.find((set) => !isForWindows(set));
  if (!linux) return undefined;
  const { namespace } = linux.metadata;
  const name =
    linux.spec.template.spec.volumes?.find((volume) => volume.configMap)?.configMap?.name ??
    'kube-flannel-cfg';
  const where = `the ConfigMap ${namespace}/${name}`;
  const object = { api: 'v1', kind: 'ConfigMap', namespace, name };
  const configMap = (await survey.find<KubeConfigMap>(object)) ?? {};
  const text = configMap.data?.[key] ?? '';
  let netConf: NetConf;
  try {
    netConf = parseNetConf(text);
  } catch (error) {
    const problem = `${key} in ${where} is missing or no JSON: ${printable(messageOf(error))}.`;
    return { plugin: 'flannel', name: 'Flannel', obstacles: [{ problem, fix: 'Correct it first.' }] };
  }

  const found = {
    plugin: 'flannel',
    name: `Flannel with ${printable(netConf.type)}`,
    unhealthy: unavailablePods(linux),
  } as const;
  const flanneld = !sets.some(isForWindows);
  const obstacles = obstaclesIn(netConf, where);
  if (flanneld && !(await serviceCidrOf(survey))) obstacles.push(noServiceCidr);
  if (obstacles.length > 0) return { ...found, obstacles };

  const changes = backendChanges(netConf);
  const wanted =
    changes.length > 0
      ? withBackend(text, Object.fromEntries(changes.map(({ field, to }) => [field, to])))
      : text;
  const forHosts = { plugin: 'flannel', netConf: wanted, flanneld } as const;
  if (changes.length === 0)
    return { ...found, forHosts, ...(await linuxSide(survey, linux, configMap, netConf)) };
  const { mark, edits } = restart(linux, configMap);
  const patch = { metadata: mark, data: { [key]: wanted } };
  return { ...found, forHosts, edits: [...configEdit(object, configMap, netConf, patch), ...edits] };
}
