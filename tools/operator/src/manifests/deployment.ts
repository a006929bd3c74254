import { filesFolder, names } from '../resource.js';

export const labels = { 'app.kubernetes.io/name': names.operator } as const;
const port = 8080;

/** It fits the restricted pod standard, and names no user, so that OpenShift can choose one. */
export function deployment(namespace: string, image: string): object {
  const probe = (path: string): object => ({ httpGet: { path, port: 'metrics' } });
  const container = {
    name: 'operator',
    image,
    args: ['operator', 'run', `--namespace=${namespace}`, `--metrics-address=:${port}`],
    env: [
      { name: 'WINNODE_CACHE_DIR', value: '/var/cache/winnode' },
      // With the limit that it picks on a large machine, V8 lets the heap grow to four times what is in use.
      { name: 'NODE_OPTIONS', value: '--max-old-space-size=512' },
    ],
    ports: [{ name: 'metrics', containerPort: port }],
    livenessProbe: { ...probe('/healthz'), timeoutSeconds: 10 },
    readinessProbe: probe('/readyz'),
    resources: { requests: { cpu: '100m', memory: '300Mi' } },
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ['ALL'] },
    },
    volumeMounts: [
      { name: 'files', mountPath: filesFolder, readOnly: true },
      { name: 'cache', mountPath: '/var/cache/winnode' },
    ],
  };
  const apart = {
    weight: 1,
    podAffinityTerm: { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: labels } },
  };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: names.operator, namespace, labels },
    spec: {
      replicas: 2,
      selector: { matchLabels: labels },
      // Two versions at once would each take the other's work for drift.
      strategy: { type: 'Recreate' },
      template: {
        metadata: { labels },
        spec: {
          serviceAccountName: names.operator,
          nodeSelector: { 'kubernetes.io/os': 'linux' },
          affinity: { podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [apart] } },
          // A replica that stops first brings its node back into service.
          terminationGracePeriodSeconds: 900,
          securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
          containers: [container],
          volumes: [
            { name: 'files', secret: { secretName: names.files, optional: true } },
            { name: 'cache', emptyDir: {} },
          ],
        },
      },
    },
  };
}
