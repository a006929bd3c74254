// OpenShift's custom resources under their real names. They have no schemas here, and no status subresource.
const resources = [
  ['config.openshift.io', 'ClusterVersion', 'clusterversions'],
  ['config.openshift.io', 'Infrastructure', 'infrastructures'],
  ['config.openshift.io', 'Network', 'networks'],
  ['config.openshift.io', 'Proxy', 'proxies'],
  ['config.openshift.io', 'ImageDigestMirrorSet', 'imagedigestmirrorsets'],
  ['config.openshift.io', 'ImageTagMirrorSet', 'imagetagmirrorsets'],
  ['operator.openshift.io', 'Network', 'networks'],
  ['operator.openshift.io', 'ImageContentSourcePolicy', 'imagecontentsourcepolicies', 'v1alpha1'],
  ['machineconfiguration.openshift.io', 'MachineConfig', 'machineconfigs'],
  ['machineconfiguration.openshift.io', 'MachineConfigPool', 'machineconfigpools'],
  ['machineconfiguration.openshift.io', 'ControllerConfig', 'controllerconfigs'],
] as const;

export const definitions = resources.map(([group, kind, plural, version = 'v1']) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${plural}.${group}` },
  spec: {
    group,
    scope: 'Cluster',
    names: { kind, plural },
    versions: [
      {
        name: version,
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
}));
