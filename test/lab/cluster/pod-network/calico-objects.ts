// What Calico's manifests install. The definitions check only the fields that bear on Windows.
import { applyManifests, namespace } from '../manifests.js';
import type { Control } from './control.js';

export const operatorApi = '/apis/operator.tigera.io/v1';
export const calicoApi = '/apis/projectcalico.org/v3';

const open = (properties: object = {}, required?: string[]): object => ({
  type: 'object',
  'x-kubernetes-preserve-unknown-fields': true,
  properties,
  required,
});
const oneOf = (...values: string[]): object => ({ type: 'string', enum: values });
const listOf = (items: object): object => ({ type: 'array', items });
const text = { type: 'string' };

const encapsulation = oneOf('IPIPCrossSubnet', 'IPIP', 'VXLAN', 'VXLANCrossSubnet', 'None');
const installation = open({
  serviceCIDRs: listOf(text),
  calicoNetwork: open({
    bgp: oneOf('Enabled', 'Disabled'),
    windowsDataplane: oneOf('HNS', 'Disabled'),
    ipPools: listOf(open({ cidr: text, encapsulation }, ['cidr'])),
  }),
});

function definition(apiVersion: string, kind: string, plural: string, spec = open()): object {
  const [group, name] = apiVersion.split('/');
  const schema = { openAPIV3Schema: open({ spec }) };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Cluster',
      names: { kind, plural },
      versions: [{ name, served: true, storage: true, schema, subresources: { status: {} } }],
    },
  };
}

export function installCalico({ api, wire }: Control): Promise<void> {
  const [operator, calico] = ['operator.tigera.io/v1', 'projectcalico.org/v3'];
  const metadata = { name: 'default' };
  const labels = { name: 'tigera-operator', 'k8s-app': 'tigera-operator' };
  const containers = [{ name: 'tigera-operator', image: 'quay.io/tigera/operator:v1.40.0' }];
  const pool = {
    name: 'default-ipv4-ippool',
    blockSize: 26,
    cidr: wire.podCidr,
    encapsulation: 'VXLANCrossSubnet',
    natOutgoing: 'Enabled',
    nodeSelector: 'all()',
  };
  return applyManifests(api, [
    definition(operator, 'Installation', 'installations', installation),
    definition(operator, 'APIServer', 'apiservers'),
    definition(operator, 'TigeraStatus', 'tigerastatuses'),
    definition(
      calico,
      'IPAMConfiguration',
      'ipamconfigurations',
      open({ strictAffinity: { type: 'boolean' } }),
    ),
    definition(calico, 'FelixConfiguration', 'felixconfigurations'),
    definition(calico, 'IPPool', 'ippools'),
    namespace('tigera-operator'),
    namespace('calico-system'),
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { namespace: 'tigera-operator', name: 'tigera-operator', labels },
      spec: {
        replicas: 1,
        selector: { matchLabels: { name: 'tigera-operator' } },
        template: { metadata: { labels }, spec: { containers } },
      },
    },
    { apiVersion: operator, kind: 'Installation', metadata, spec: { calicoNetwork: { ipPools: [pool] } } },
    { apiVersion: operator, kind: 'APIServer', metadata, spec: {} },
    {
      apiVersion: calico,
      kind: 'IPAMConfiguration',
      metadata,
      spec: { strictAffinity: false, autoAllocateBlocks: true },
    },
    { apiVersion: calico, kind: 'FelixConfiguration', metadata, spec: { healthPort: 9099 } },
  ]);
}
