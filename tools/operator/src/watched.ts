// The objects of a cluster from which a node is rendered. A change in one has the input read again.
import { inNamespace } from './resource.js';

export interface Watched {
  path: string;
  name?: string;
}

const config = '/apis/config.openshift.io/v1';
const machineConfig = '/apis/machineconfiguration.openshift.io/v1';

export const clusterInputs: Readonly<Record<'kubeadm' | 'openshift', readonly Watched[]>> = {
  kubeadm: [
    { path: inNamespace('kube-public', 'configmaps'), name: 'cluster-info' },
    ...['kubelet-config', 'kubeadm-config', 'winnode-network'].map((name) => ({
      path: inNamespace('kube-system', 'configmaps'),
      name,
    })),
  ],
  openshift: [
    { path: `${machineConfig}/controllerconfigs`, name: 'machine-config-controller' },
    // A new pull secret makes a new rendered config, which the pool then names.
    { path: `${machineConfig}/machineconfigpools`, name: 'worker' },
    { path: `${config}/proxies`, name: 'cluster' },
    { path: `${config}/imagedigestmirrorsets` },
    { path: `${config}/imagetagmirrorsets` },
    { path: '/apis/operator.openshift.io/v1alpha1/imagecontentsourcepolicies' },
    { path: '/apis/operator.openshift.io/v1/networks', name: 'cluster' },
    { path: inNamespace('openshift-machine-config-operator', 'secrets'), name: 'node-bootstrapper-token' },
  ],
};
