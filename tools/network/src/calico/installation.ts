// What Calico's Windows side demands of the Installation, by the operator's own validation.
import { patchEdit, type Amendment, type Edit } from '../cluster/edits.js';
import type { Finding } from '../plugin.js';
import { calicoApi, operatorApi, type Installation, type InstallationPool, type IpPool } from './objects.js';

const byHand =
  "Turn on Calico's Windows side by hand, as its manual describes, then run `winnode network setup`.";

const isIpv4 = ({ cidr }: InstallationPool): boolean => !cidr.includes(':');
const poolsOf = ({ spec }: Installation): InstallationPool[] => spec.calicoNetwork?.ipPools ?? [];
const needsVxlan = (pool: InstallationPool): boolean =>
  isIpv4(pool) && pool.encapsulation !== 'VXLAN' && pool.encapsulation !== 'None';

/** These would take a redesign of the cluster's network. A user who has turned Windows on has made that choice. */
export function installationObstacles(installation: Installation): NonNullable<Finding['obstacles']> {
  const { cni, calicoNetwork } = installation.spec;
  if (calicoNetwork?.windowsDataplane === 'HNS') return [];
  const pools = poolsOf(installation);
  return [
    cni?.type !== 'Calico' && {
      problem: cni?.type
        ? `Calico only enforces policy here, and ${cni.type} connects the pods.`
        : "Calico's operator has not yet read its Installation.",
      fix: cni?.type ? byHand : 'Check that the pod in the namespace tigera-operator runs.',
    },
    calicoNetwork?.linuxDataplane === 'BPF' && {
      problem: "Calico's eBPF dataplane cannot be combined with Windows nodes.",
      fix: 'Set spec.calicoNetwork.linuxDataplane of the Installation to Iptables or Nftables first.',
    },
    !pools.every(isIpv4) && {
      problem: 'The Installation has an IPv6 pool, and Calico for Windows has no IPv6.',
      fix: 'Give Windows nodes an IPv4 cluster of their own, or remove that pool.',
    },
    pools.some((pool) => isIpv4(pool) && pool.encapsulation === 'None') && {
      problem: 'Calico routes pods without encapsulation, so each Windows host must be a BGP router.',
      fix: `Install the RemoteAccess service on the hosts, or change the pool's encapsulation to VXLAN. ${byHand}`,
    },
  ].filter((obstacle) => obstacle !== false);
}

export function installationEdit(installation: Installation, serviceCidr: string | undefined): Edit[] {
  const { calicoNetwork = {}, serviceCIDRs = [], windowsNodes } = installation.spec;
  const pools = poolsOf(installation);
  const wrongPools = pools.filter(needsVxlan);
  const usesVxlan = pools.some((pool) => isIpv4(pool) && pool.encapsulation !== 'None');
  const inNetwork = (fields: object): object => ({ spec: { calicoNetwork: fields } });
  const ofPools = wrongPools.map(({ cidr, encapsulation = 'IPIP' }) => ({
    problem: `The IP pool ${cidr} uses ${encapsulation}, and Windows has only VXLAN.`,
    text: `Change the encapsulation of the pool ${cidr} from ${encapsulation} to VXLAN`,
    disturbsLinux: true,
    patch: inNetwork({
      ipPools: pools.map((pool) => (needsVxlan(pool) ? { ...pool, encapsulation: 'VXLAN' } : pool)),
    }),
  }));
  const rest: (Amendment | false)[] = [
    usesVxlan &&
      calicoNetwork.bgp !== 'Disabled' && {
        problem: 'BGP is on, so Calico would not use VXLAN on Windows.',
        text: "Turn off BGP, which restarts Calico's Linux pods and ends any peering with routers",
        disturbsLinux: true,
        patch: inNetwork({ bgp: 'Disabled' }),
      },
    serviceCIDRs.length === 0 && {
      problem: 'The Installation names no service CIDR.',
      text: `Set the service CIDR to ${serviceCidr}`,
      patch: { spec: { serviceCIDRs: [serviceCidr] } },
    },
    calicoNetwork.windowsDataplane !== 'HNS' && {
      problem: "Calico's Windows dataplane is off.",
      text: 'Turn on the Windows dataplane',
      patch: inNetwork({ windowsDataplane: 'HNS' }),
      // The operator fills these in, and rejects the whole Installation if they outlast the dataplane.
      alsoRestore: { spec: { windowsNodes: windowsNodes ?? null } },
    },
  ];
  const object = { api: operatorApi, kind: 'Installation', name: 'default' };
  // Another controller changes the pools. Without BGP, one that is still IPIP would have no routes.
  return [
    ...patchEdit(object, installation, ofPools),
    ...patchEdit(object, installation, rest).map((edit) => ({ ...edit, waits: true })),
  ];
}

export function laggingPool(installation: Installation, pools: readonly IpPool[]): string | undefined {
  const wanted = poolsOf(installation).filter(({ encapsulation }) => encapsulation === 'VXLAN');
  const pool = pools.find(
    ({ spec }) => spec.vxlanMode !== 'Always' && wanted.some(({ cidr }) => cidr === spec.cidr),
  );
  return (
    pool &&
    `Calico's operator has not changed the IPPool ${pool.metadata.name} to VXLAN. The TigeraStatus ippools says why.`
  );
}

/** Before Calico 3.28 the operator makes a pool once, and never changes it. Since then it labels those that it keeps. */
export function poolEdits(installation: Installation, pools: readonly IpPool[]): Edit[] {
  const encapsulated = poolsOf(installation).filter((pool) => isIpv4(pool) && pool.encapsulation !== 'None');
  return pools.flatMap((pool) => {
    const { name, labels = {} } = pool.metadata;
    const isLeftBehind =
      labels['app.kubernetes.io/managed-by'] !== 'tigera-operator' &&
      encapsulated.some(({ cidr }) => cidr === pool.spec.cidr) &&
      pool.spec.vxlanMode !== 'Always';
    return patchEdit({ api: calicoApi, kind: 'IPPool', name }, pool, [
      isLeftBehind && {
        problem: `The IPPool ${name} does not use VXLAN for all traffic.`,
        text: 'Use VXLAN for all traffic between nodes',
        disturbsLinux: true,
        patch: { spec: { vxlanMode: 'Always', ipipMode: 'Never' } },
      },
    ]);
  });
}
