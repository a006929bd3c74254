import { win32 } from 'node:path';
import type { FileSpec } from '@winnode/core';
import { stringify } from 'yaml';
import rotationScript from '../../../../powershell/render/rotate-logs.ps1';
import { flagRemovedIn } from '../kubelet-facts.js';
import type { NodeContext } from '../node-context.js';
import type { ConfigName } from '../profile.js';
import { formatJson, isObject, type Json } from '../values.js';
import { containerdConfig } from './containerd.js';
import { configLogins } from './registries.js';

export interface ConfigContext extends NodeContext {
  kubelet: Json;
}

const toYaml = (value: unknown): string =>
  // Kubernetes reads YAML 1.1, where a bare `yes` or `on` is a boolean.
  stringify(value, { version: '1.1', sortMapEntries: true, lineWidth: 0, aliasDuplicateObjects: false });

function pullSecret({ credentials }: ConfigContext): string | undefined {
  const auths = Object.entries(credentials).map(([registry, auth]) => [registry, { auth }] as const);
  return auths.length === 0 ? undefined : formatJson({ auths: Object.fromEntries(auths) });
}

/** The kubelet's certificate names this host, is renewed, and is signed by a CA that Prometheus trusts. */
function exporter({ kubelet, profile }: ConfigContext): string {
  const { servingCertificate } = profile.paths;
  const file = (selfSigned: string, own: unknown): unknown =>
    kubelet.serverTLSBootstrap
      ? servingCertificate
      : (own ?? win32.join(servingCertificate, '..', selfSigned));
  return toYaml({
    tls_server_config: {
      cert_file: file('kubelet.crt', kubelet.tlsCertFile),
      key_file: file('kubelet.key', kubelet.tlsPrivateKeyFile),
    },
  });
}

/** A provider's name is its file's, and only ECR's has a Windows build here. */
function credentialProvider({
  cluster: { credentialProviderConfig: config },
}: ConfigContext): string | undefined {
  const providers = (Array.isArray(config?.providers) ? config.providers : [])
    .filter(isObject)
    .filter(({ name }) => name === 'ecr-credential-provider')
    .map((provider) => ({ ...provider, name: 'ecr-credential-provider.exe' }));
  return providers.length === 0 ? undefined : toYaml({ ...config, providers });
}

function cloudKubeconfig({ settings, warn }: ConfigContext): string | undefined {
  if (settings.cloudKubeconfig === undefined) {
    warn(
      "The cloud node manager runs with the kubelet's rights, which cannot remove a taint. Set cloudKubeconfig.",
    );
  }
  return settings.cloudKubeconfig;
}

/** Undefined means that this node has no such file. */
const generators = {
  containerd: containerdConfig,
  kubelet: ({ kubelet }) => toYaml(kubelet),
  ca: ({ cluster }) => cluster.caPem,
  kubeletCa: ({ cluster }) => cluster.kubeletCaPem,
  pullSecret,
  cloud: ({ cluster, kubeletVersion }) =>
    flagRemovedIn('cloud-config', kubeletVersion) ? undefined : cluster.cloudConfig,
  cloudKubeconfig,
  credentialProvider,
  exporter,
  logRotation: () => rotationScript,
} satisfies Record<ConfigName, (context: ConfigContext) => string | undefined>;

export const secretConfigs: readonly ConfigName[] = ['pullSecret', 'cloud', 'cloudKubeconfig'];

export function configFile(name: ConfigName, path: string, context: ConfigContext): FileSpec | undefined {
  const content = generators[name](context);
  const secret =
    secretConfigs.includes(name) || (name === 'containerd' && Object.keys(configLogins(context)).length > 0);
  return content === undefined ? undefined : { path, source: { content }, secret };
}
