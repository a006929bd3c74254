// The text of a new winnode.yaml: its fields, what each part is for, and examples of what is not set.
import { definedFields, printableLine } from '@winnode/core';
import { Document, isMap, isScalar, isSeq, stringify } from 'yaml';
import type { ClusterDescription } from '../session/describe-cluster.js';

type Fields = Record<string, unknown>;

export interface ConfigDraft {
  /** As they are to stand in the file. */
  fields: Fields;
  /** For each host, an inventory's name for it. */
  aliases: (string | undefined)[];
}

interface Section {
  notes: string[];
  /** In the order of the file. */
  keys: string[];
  /** Each is shown as a comment, unless the field is set. */
  examples: Fields;
}

// A long path stays on its line.
const layout = { lineWidth: 0 };

function clusterNotes(cluster: ClusterDescription | undefined): string[] {
  if (!cluster) return ['The cluster could not be read when this file was written.'];
  const { server, profile, version = 'an unknown version', network } = cluster;
  return [
    `The cluster is at ${server}.`,
    `It has the ${profile} profile and runs Kubernetes ${version}.`,
    ...(network
      ? [`Its pod network is ${network.ready ? '' : 'not yet '}ready for Windows (${network.name}).`]
      : []),
  ];
}

function payloadSection(cluster: ClusterDescription | undefined): Section {
  const keys = ['payload', 'kubernetesVersion', 'mirror', 'downloadOnHost'];
  if (cluster?.profile === 'openshift') {
    const notes = [
      "OpenShift needs a payload, which is the /payload folder of your release's",
      'WMCO image.',
    ];
    return { keys, notes, examples: { payload: 'wmco-payload' } };
  }
  return {
    keys,
    notes: [
      "The node's programs. Unless you name a folder or a version, winnode fetches",
      "those of the cluster's own version.",
    ],
    examples: { payload: 'payload', ...(cluster?.version && { kubernetesVersion: cluster.version }) },
  };
}

function sectionsFor(cluster: ClusterDescription | undefined): Section[] {
  return [
    {
      notes: [
        '`winnode bootstrap` joins the hosts in this file, and `winnode status` checks',
        "them. Relative paths start in this file's folder.",
      ],
      keys: ['version'],
      examples: {},
    },
    {
      notes: clusterNotes(cluster),
      keys: [
        'kubeconfig',
        'context',
        'server',
        'tokenFile',
        'caHash',
        'nodeApiServer',
        'extraCas',
        'ignition',
        'ignitionCa',
      ],
      examples: cluster ? definedFields(cluster, ['context', 'nodeApiServer']) : { kubeconfig: 'admin.conf' },
    },
    payloadSection(cluster),
    {
      notes: [
        'How to log in. Your SSH config and your agent apply too. A password goes in',
        'a file that passwordFile names, or in WINNODE_PASSWORD.',
      ],
      keys: ['ssh'],
      examples: { ssh: { user: 'Administrator', identity: '~/.ssh/id_ed25519' } },
    },
    {
      notes: ['Settings for every node.'],
      keys: ['labels', 'taints'],
      examples: {
        labels: { 'example.com/team': 'payments' },
        taints: ['os=Windows:NoSchedule'],
        kubelet: { maxPods: 110 },
        proxy: { httpsProxy: 'http://proxy.example.com:3128' },
        trustedCas: ['company-ca.pem'],
      },
    },
    {
      notes: ['How many nodes a change may take out of service at once.'],
      keys: [],
      examples: { maxUnavailable: 1 },
    },
    {
      notes: [
        'Settings that several hosts share. A host beats its group, which beats the',
        'settings above. Maps merge key by key, and a list replaces the one below it.',
      ],
      keys: ['groups'],
      examples: { groups: { large: { kubelet: { maxPods: 250 } } } },
    },
    {
      notes: [
        'The machines. Each is a target, or a map with a target, a group and any',
        'settings of its own.',
      ],
      keys: ['hosts'],
      examples: {
        hosts: ['Administrator@192.0.2.10', { target: 'Administrator@192.0.2.11', nodeName: 'win-2' }],
      },
    },
  ];
}

const asComment = (lines: readonly string[]): string =>
  lines.map((line) => ` ${printableLine(line)}`).join('\n');

function noteAliases(document: Document, aliases: ConfigDraft['aliases']): void {
  const hosts = document.get('hosts');
  if (!isSeq(hosts)) return;
  hosts.items.forEach((host, index) => {
    const target = isMap(host) ? host.get('target', true) : host;
    if (isScalar(target) && aliases[index]) target.comment = asComment([aliases[index]]);
  });
}

function sectionText({ notes, keys, examples }: Section, { fields, aliases }: ConfigDraft): string {
  const set = definedFields(fields, keys);
  const unset = definedFields(
    examples,
    Object.keys(examples).filter((key) => !(key in set)),
  );
  const shown = Object.keys(unset).length > 0 ? stringify(unset, layout).trimEnd().split('\n') : [];
  const comments = (lines: string[]): string => lines.map((line) => `#${asComment([line])}\n`).join('');
  const document = new Document(set, { aliasDuplicateObjects: false });
  noteAliases(document, aliases);
  return comments(notes) + (Object.keys(set).length > 0 ? document.toString(layout) : '') + comments(shown);
}

export function configText(draft: ConfigDraft, cluster: ClusterDescription | undefined): string {
  return sectionsFor(cluster)
    .map((section) => sectionText(section, draft))
    .join('\n');
}
