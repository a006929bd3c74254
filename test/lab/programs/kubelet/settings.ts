// The kubelet's config file with its flags laid over it, checked as the kubelet checks them.
import { win32 } from 'node:path';
import { z } from 'zod';
import type { ProgramProcess } from '../../contract.js';
import { checkFeatureGates } from '../feature-gates.js';
import { goDuration, quantity, type Flags } from '../flags.js';
import { Drive, messageOf, minorOf } from '../runtime.js';

const duration = z.string().regex(goDuration);
const reserved = z.record(z.string(), z.string().regex(quantity));
const taint = z.object({
  key: z.string(),
  value: z.string().optional(),
  effect: z.enum(['NoSchedule', 'PreferNoSchedule', 'NoExecute']),
});

/** Unknown fields pass: the real kubelet only warns of them. */
const configFile = z
  .object({
    authentication: z.object({ x509: z.object({ clientCAFile: z.string() }).partial() }).partial(),
    cgroupsPerQOS: z.boolean(),
    clusterDNS: z.array(z.string()),
    containerLogMaxSize: z.string().regex(quantity),
    containerRuntimeEndpoint: z.string(),
    enforceNodeAllocatable: z.array(z.string()),
    evictionHard: z.record(z.string(), z.string()),
    featureGates: z.record(z.string(), z.boolean()),
    kubeReserved: reserved,
    maxPods: z.int().nonnegative(),
    registerNode: z.boolean(),
    registerWithTaints: z.array(taint),
    resolvConf: z.string(),
    rotateCertificates: z.boolean(),
    runtimeRequestTimeout: duration,
    serverTLSBootstrap: z.boolean(),
    systemReserved: reserved,
    volumePluginDir: z.string(),
  })
  .partial();

function readConfigFile(drive: Drive, path: string): z.infer<typeof configFile> {
  try {
    const content = drive.readObject(path);
    if (content.kind !== 'KubeletConfiguration' || content.apiVersion !== 'kubelet.config.k8s.io/v1beta1') {
      throw new Error(`no kind "${content.kind}" is registered for version "${content.apiVersion}"`);
    }
    const { data, error } = configFile.safeParse(
      Object.fromEntries(Object.entries(content).filter(([, value]) => value !== null)),
    );
    if (data) return data;
    throw new Error(
      `failed to decode: cannot unmarshal field KubeletConfiguration.${error.issues[0]?.path.join('.')}`,
    );
  } catch (error) {
    throw new Error(`failed to load kubelet config file, path: ${path}, error: ${messageOf(error)}`, {
      cause: error,
    });
  }
}

function parseTaint(text: string): z.infer<typeof taint> {
  const [, key, value, effect] = /^([^=:]+)(?:=([^:]*))?:(.*)$/.exec(text) ?? [];
  const { data } = taint.safeParse({ key, value, effect });
  if (!data)
    throw new Error(`invalid argument "${text}" for "--register-with-taints" flag: invalid taint spec`);
  return data;
}

function checkLabels(labels: Record<string, string>): void {
  const reservedPrefix = /^([^/]+\.)?(kubernetes|k8s)\.io\//;
  const allowed =
    /(^|\.)(kubelet|node)\.kubernetes\.io\/|^(beta\.)?kubernetes\.io\/(hostname|os|arch)$|^topology\.kubernetes\.io\/(zone|region)$/;
  const refused = Object.keys(labels).filter((name) => reservedPrefix.test(name) && !allowed.test(name));
  if (refused.length === 0) return;
  throw new Error(
    `failed to validate kubelet flags: unknown 'kubernetes.io' or 'k8s.io' labels specified with --node-labels: [${refused.join(' ')}]`,
  );
}

export interface KubeletSettings {
  nodeName: string;
  nodeIp: string | undefined;
  labels: Record<string, string>;
  taints: z.infer<typeof taint>[];
  externalCloud: boolean;
  registerNode: boolean;
  kubeconfig: string | undefined;
  bootstrapKubeconfig: string | undefined;
  certDir: string;
  clientCaFile: string | undefined;
  runtimeEndpoint: string;
  rotateCertificates: boolean;
  serverTlsBootstrap: boolean;
  clusterDns: string[];
  resolvConf: string;
  maxPods: number;
  volumePluginDir: string;
}

export function readSettings(process: ProgramProcess, flags: Flags): KubeletSettings {
  const path = flags.get('config');
  const file = path ? readConfigFile(new Drive(process.machine), path) : {};
  const on = (flag: string, otherwise = false): boolean => (flags.has(flag) ? flags.isOn(flag) : otherwise);
  const list = (flag: string, otherwise: string[]): string[] =>
    flags.has(flag) ? flags.list(flag) : otherwise;
  // On Windows a path without a drive is not absolute, so /etc/... lands under the config file's folder.
  const besideConfig = (value?: string): string | undefined =>
    value && !/^[a-z]:[\\/]/i.test(value) ? win32.join(win32.dirname(path ?? ''), value) : value;

  const labels = flags.pairs('node-labels');
  checkLabels(labels);
  checkFeatureGates({ ...file.featureGates, ...flags.pairs('feature-gates') }, process.version);
  if (on('cgroups-per-qos', file.cgroupsPerQOS ?? true)) {
    throw new Error(
      'invalid configuration: CgroupsPerQOS (--cgroups-per-qos) true is not supported on Windows',
    );
  }
  const enforced = list('enforce-node-allocatable', file.enforceNodeAllocatable ?? ['pods']).join(' ');
  if (enforced !== '' && enforced !== 'none') {
    throw new Error(
      `invalid configuration: EnforceNodeAllocatable (--enforce-node-allocatable) [${enforced}] is not supported on Windows`,
    );
  }
  const cloud = flags.get('cloud-provider') ?? '';
  if (minorOf(process.version) >= 31 && cloud !== '' && cloud !== 'external') {
    throw new Error(`cloud provider "${cloud}" was specified, but built-in cloud providers are disabled`);
  }
  const endpointInFile = minorOf(process.version) >= 27 ? file.containerRuntimeEndpoint : undefined;
  return {
    nodeName: (flags.get('hostname-override') || process.machine.hostName).trim().toLowerCase(),
    nodeIp: flags.get('node-ip') || undefined,
    labels,
    taints: flags.has('register-with-taints')
      ? flags.list('register-with-taints').map(parseTaint)
      : (file.registerWithTaints ?? []),
    externalCloud: cloud === 'external',
    registerNode: on('register-node', file.registerNode ?? true),
    kubeconfig: flags.get('kubeconfig'),
    bootstrapKubeconfig: flags.get('bootstrap-kubeconfig'),
    certDir: flags.get('cert-dir') ?? 'C:\\var\\lib\\kubelet\\pki',
    clientCaFile: flags.get('client-ca-file') ?? besideConfig(file.authentication?.x509?.clientCAFile),
    runtimeEndpoint:
      flags.get('container-runtime-endpoint') ?? (endpointInFile || 'unix:///run/containerd/containerd.sock'),
    rotateCertificates: on('rotate-certificates', file.rotateCertificates),
    serverTlsBootstrap: on('rotate-server-certificates', file.serverTLSBootstrap),
    clusterDns: list('cluster-dns', file.clusterDNS ?? []),
    resolvConf: flags.get('resolv-conf') ?? besideConfig(file.resolvConf) ?? '',
    maxPods: Number(flags.get('max-pods') ?? (file.maxPods || 110)),
    volumePluginDir:
      flags.get('volume-plugin-dir') ??
      (file.volumePluginDir || '/usr/libexec/kubernetes/kubelet-plugins/volume/exec/'),
  };
}
