import { isIP } from 'node:net';
import { z } from 'zod';
import { checkKubeletTypes } from './kubelet-fields.js';

const dnsLabel = '[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?';
const dnsName = `${dnsLabel}(?:\\.${dnsLabel}){0,126}`;
const word = '[A-Za-z0-9](?:[-\\w.]{0,61}[A-Za-z0-9])?';
const labelKey = `(?:${dnsName}/)?${word}`;
const taintShape = new RegExp(`^(${labelKey})(?:=(${word})?)?:(NoSchedule|PreferNoSchedule|NoExecute)$`);
const repository = '[A-Za-z0-9][-A-Za-z0-9.]{0,252}(?::\\d{1,5})?(?:/[a-z0-9][-\\w.]{0,254}){0,32}/?';

export const nodeNameShape = new RegExp(`^(?=.{1,253}$)${dnsName}$`);
export const repositoryShape = new RegExp(`^${repository}$`);

const matching = (shape: string, expected: string): z.ZodString =>
  z.string().regex(new RegExp(`^(?:${shape})$`), `expected ${expected}`);

const proxyUrl = z
  .string()
  .refine(
    (text) => /^https?:\/\/\S+$/i.test(text) && URL.canParse(text),
    'expected a URL such as http://proxy.example.com:3128',
  );

const fileOrContent = z.union([z.string().min(1), z.strictObject({ content: z.string() })]);

const labels = z
  .record(z.string(), matching(`(?:${word})?`, 'up to 63 letters, digits, -, _ or .'))
  .superRefine((record, context) => {
    for (const key of Object.keys(record).filter((each) => !new RegExp(`^${labelKey}$`).test(each))) {
      context.addIssue({ code: 'custom', path: [key], message: 'expected a key such as example.com/team' });
    }
  });

const proxy = z.strictObject({
  httpProxy: proxyUrl.optional().describe('The proxy for http:// requests.'),
  httpsProxy: proxyUrl.optional().describe('The proxy for https:// requests.'),
  noProxy: z
    .union([z.string(), z.array(z.string())])
    .optional()
    .describe("Hosts, suffixes and CIDRs to reach directly. The cluster's own networks are added."),
  apiServerThroughProxy: z
    .boolean()
    .optional()
    .describe('Leave the API server out of NO_PROXY, for nodes that reach it only through the proxy.'),
});

const registry = z.strictObject({
  source: z
    .string()
    .regex(repositoryShape, 'expected a registry such as docker.io, with or without a repository')
    .describe('The registry that images name, such as docker.io.'),
  mirrors: z
    .array(matching(`(?:https?://)?${repository}`, 'a mirror such as mirror.example.com:5000/docker'))
    .min(1)
    .describe('Tried in order, as [http://]host[:port][/path].'),
  digestOnly: z.boolean().optional().describe('Use the mirrors only for images named by digest.'),
  neverContactSource: z.boolean().optional().describe('Never fall back to the source registry.'),
});

/** A user's settings for a node. winnode.yaml has them at its top level. */
export const nodeSettingsSchema = z.strictObject({
  nodeName: z
    .string()
    .regex(nodeNameShape, 'expected lower-case letters, digits, - and ., as in win-1')
    .optional()
    .describe(
      "The Node's name. The default is the one that its cloud needs, or the host's name in lower case.",
    ),
  nodeIp: z
    .string()
    .refine((text) => isIP(text) !== 0, 'expected an IP address')
    .optional()
    .describe("The Node's address. The default is that of the interface with the default route."),
  labels: labels.optional().describe('Labels for the Node.'),
  taints: z
    .array(z.string().regex(taintShape, 'expected KEY[=VALUE]:NoSchedule, :PreferNoSchedule or :NoExecute'))
    .optional()
    .describe('Taints, as KEY[=VALUE]:EFFECT. They replace the default, os=Windows:NoSchedule.'),
  kubelet: z
    .record(z.string(), z.unknown())
    .superRefine(checkKubeletTypes)
    .optional()
    .describe("KubeletConfiguration fields, merged over the cluster's and winnode's. null removes one."),
  kubeletArgs: z
    .array(matching('--[a-z][-\\w]*(?:=[^\\r\\n\\0]*)?', 'one flag, as --name or --name=value'))
    .optional()
    .describe('Further flags for the kubelet, each as --name=value.'),
  sandboxImage: matching('[A-Za-z0-9][-\\w.:/@]{0,511}', 'an image such as registry.k8s.io/pause:3.10.2')
    .optional()
    .describe('The pause image that every pod starts from.'),
  proxy: proxy
    .optional()
    .describe("The proxy for the node's services. On OpenShift the default is the cluster's."),
  trustedCas: z
    .array(fileOrContent)
    .optional()
    .describe('Certificate files for the host to trust, each a path or {content}.'),
  registries: z
    .array(registry)
    .optional()
    .describe("Registry mirrors. On OpenShift they come before the cluster's."),
  pullSecret: fileOrContent
    .optional()
    .describe(
      'A Docker config.json with registry credentials, or a Secret that holds one, as a path or {content}.',
    ),
  excludeFromDefender: z
    .boolean()
    .optional()
    .describe(
      'Keep Microsoft Defender from scanning the files that containerd opens, which can speed up image pulls.',
    ),
  monitoring: z
    .boolean()
    .optional()
    .describe('Fetch windows_exporter, and label the Node so that Prometheus scrapes it.'),
  cloud: z
    .enum(['aws', 'gcp', 'azure', 'vsphere', 'none'])
    .optional()
    .describe(
      "The cloud whose controller initialises the Node. The default is that of the cluster's other Nodes.",
    ),
  cloudKubeconfig: fileOrContent
    .optional()
    .describe("A kubeconfig that may update Nodes, for Azure's cloud node manager, as a path or {content}."),
});

export type NodeSettings = z.infer<typeof nodeSettingsSchema>;
export type MirrorRule = z.infer<typeof registry>;
