// The CustomResourceDefinition. Its spec is the config's own schema of a host, so the two cannot differ.
import { isMapping } from '@winnode/core';
import { configJsonSchema } from '@winnode/fleet';
import { group, version } from '../resource.js';

type Schema = Readonly<Record<string, unknown>>;

// What a structural schema may hold, and means the same to Go. The operator checks the rest as it reads a host.
const plainKeywords = [
  'type',
  'description',
  'enum',
  'required',
  'minimum',
  'maximum',
  'minLength',
  'maxLength',
  'maxItems',
];

function structural(schema: Schema): Schema {
  const { type, description, properties, additionalProperties, items } = schema;
  const free = { description, 'x-kubernetes-preserve-unknown-fields': true };
  if (typeof type !== 'string') return free;
  // With additionalProperties the server would drop a null, which in `kubelet` removes a field.
  if (isMapping(additionalProperties) && !additionalProperties.type) return { type, ...free };
  const fields =
    isMapping(properties) &&
    Object.entries(properties).map(([key, each]) => [key, structural(each as Schema)]);
  return {
    ...Object.fromEntries(Object.entries(schema).filter(([key]) => plainKeywords.includes(key))),
    ...(isMapping(items) && { items: structural(items) }),
    ...(fields
      ? { properties: Object.fromEntries(fields) as Schema }
      : isMapping(additionalProperties) && { additionalProperties: structural(additionalProperties) }),
  };
}

const text = (description: string): Schema => ({ type: 'string', description });

const status = {
  type: 'object',
  properties: {
    state: {
      ...text('As `winnode status` gives it.'),
      enum: ['Done', 'Drifted', 'Degraded', 'NotJoined', 'Unreachable'],
    },
    nodeName: text("The name of the host's Node."),
    kubeletVersion: text('The version that the Node reports.'),
    hostKey: text('The SSH host key that the host showed at the first contact. No other is accepted.'),
    observedGeneration: { type: 'integer' },
    observedInput: text('The shared input that the host last agreed with.'),
    conditions: {
      type: 'array',
      description:
        'Ready says whether the state is Done. Reconciled says what keeps the operator from its work.',
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['type'],
      items: {
        type: 'object',
        required: ['type', 'status'],
        properties: Object.fromEntries(
          ['type', 'status', 'reason', 'message', 'lastTransitionTime'].map((key) => [
            key,
            { type: 'string' },
          ]),
        ),
      },
    },
  },
};

export function definition(): object {
  type ConfigSchema = { properties: { hosts: { items: { anyOf: Schema[] } } } };
  const entry = (configJsonSchema() as ConfigSchema).properties.hosts.items.anyOf.find(
    ({ type }) => type === 'object',
  )!;
  const spec = { ...structural(entry), description: 'A host entry of winnode.yaml.' };
  const column = (name: string, jsonPath: string, more = {}): object => ({
    name,
    type: 'string',
    jsonPath,
    ...more,
  });
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `windowshosts.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: 'WindowsHost', plural: 'windowshosts', singular: 'windowshost' },
      versions: [
        {
          name: version,
          served: true,
          storage: true,
          subresources: { status: {} },
          additionalPrinterColumns: [
            column('State', '.status.state'),
            column('Node', '.status.nodeName'),
            column('Version', '.status.kubeletVersion'),
            column('Age', '.metadata.creationTimestamp', { type: 'date' }),
            column('Reason', '.status.conditions[?(@.type=="Reconciled")].reason', { priority: 1 }),
          ],
          schema: { openAPIV3Schema: { type: 'object', required: ['spec'], properties: { spec, status } } },
        },
      ],
    },
  };
}
