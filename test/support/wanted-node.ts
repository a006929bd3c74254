// What a step plans from, with no cluster or host. By default the node has joined, is Ready and is as it should be.
import { expect, test } from '@jest/globals';
import { sha256 } from '@winnode/core';
import { hostRecordPath, parseHostRecord, renderNode } from '@winnode/render';
import {
  calicoCluster,
  facts,
  flannelCluster,
  kubeadmCluster,
  kubeadmPrograms,
  networkPrograms,
  openshiftCluster,
  openshiftPrograms,
  payloadOf,
  textOf,
} from './render-input.js';

const dayMs = 86_400_000;
const now = Date.UTC(2026, 0, 1);
const profiles = {
  kubeadm: [kubeadmCluster, kubeadmPrograms],
  openshift: [openshiftCluster, openshiftPrograms],
  calico: [calicoCluster, networkPrograms],
  flannel: [flannelCluster, networkPrograms],
};

/** A certificate that lasts 100 days. */
export function certificateAged(days: number) {
  return { notBefore: new Date(now - days * dayMs), notAfter: new Date(now + (100 - days) * dayMs) };
}

/** The fields of a host on which nothing was ever set up. */
export const freshHost = {
  node: null,
  services: [],
  state: {
    hasRecordFile: false,
    record: undefined,
    placedFiles: undefined,
    clientCertificate: undefined,
    servingCertificate: undefined,
    server: undefined,
  },
};

/**
 * `profile`, `settings`, `components` and `archives` are rendered. `node`, `state` and `features` are laid over their
 * defaults, and `node: null` means that there is no Node. Any other field replaces its default.
 */
export function wantedNode({
  profile = 'kubeadm',
  settings,
  components,
  archives = [],
  node,
  state,
  features,
  ...fields
} = {}) {
  const [cluster, programs] = profiles[profile];
  const payload = payloadOf([...programs, ...(archives.length > 0 ? ['ctr', ...archives] : [])], components);
  const spec = renderNode({ cluster, facts, payload, settings });
  const record = parseHostRecord(textOf(spec, hostRecordPath));
  const wantedFiles = spec.files.map((file) => ({
    ...file,
    sha256: file.source.sha256 ?? sha256(file.source.content),
    size: 1,
  }));
  const readyNode = {
    name: spec.nodeName,
    ready: true,
    operatingSystem: 'windows',
    kubeletVersion: spec.kubeletVersion,
    labels: spec.labels,
    annotations: {},
    taints: spec.taints,
  };
  return {
    spec,
    cluster,
    facts,
    now,
    wantedFiles,
    nodeName: spec.nodeName,
    entry: {},
    components: payload.components,
    fileHashes: Object.fromEntries(wantedFiles.map((file) => [file.path, file.sha256])),
    canChangeNodes: true,
    node: node === null ? undefined : { ...readyNode, ...node },
    services: spec.services.map(({ name }) => ({ name, managed: true, state: 'Running' })),
    state: {
      hasRecordFile: true,
      record,
      placedFiles: record.files,
      clientCertificate: { ...certificateAged(1), nodeName: spec.nodeName },
      servingCertificate: certificateAged(1),
      server: cluster.apiServer,
      ...state,
    },
    features: {
      features: [{ name: 'Containers', state: 'Installed' }],
      hostName: facts.hostName,
      pendingHostName: facts.hostName,
      pendingReboot: [],
      sshdStart: 'auto',
      ...features,
    },
    ...fields,
  };
}

/** The record of a host that was set up from these inputs. */
export function recordOf(inputs) {
  return wantedNode(inputs).state.record;
}

/** A change that `status` words by its text. */
export function stillToDo(action: string, subject: string, text: string, flags = {}) {
  return { action, subject, text, reason: `still to do: ${text}`, ...flags };
}

/**
 * One test for each row: a rule, what differs from the default node, and the step's changes. Among the differences,
 * `found` is what the step's `inspect` gave, and `earlier` holds the changes of the steps before it.
 */
export function testPlan(step, rows) {
  test.each(rows)(`${step.id}: %s`, (_rule, { found = {}, earlier = [], ...differences }, changes) => {
    expect(step.plan(wantedNode(differences), found, earlier)).toEqual(changes);
  });
}
