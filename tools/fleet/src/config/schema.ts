import { nodeSettingsSchema } from '@winnode/render';
import { z } from 'zod';
import { maxHosts } from './entries.js';

const path = z.string().min(1);
const oneOrMore = z.union([path, z.array(path)]);
const duration = z.string().regex(/^\d/, 'expected a duration such as 90s or 10m');

const login = {
  user: z.string().min(1).optional().describe('The login user, for a target that names none.'),
  identity: oneOrMore.optional().describe('A private key file, or several.'),
  jump: z.string().min(1).optional().describe('Bastions as for ssh -J, or none.'),
  passwordFile: path.optional().describe('A file that holds the login password.'),
  passphraseFile: path.optional().describe("A file that holds the key's passphrase."),
};

/** Beside the node's settings, the fields of the top level that may differ from host to host. */
const nodeInput = {
  nodeApiServer: z.string().optional().describe("The API server's URL as nodes reach it."),
  payload: path.optional().describe('The payload folder. Without one, winnode fetches it.'),
  kubernetesVersion: z.string().optional().describe("The version to fetch. The default is the cluster's."),
  mirror: z
    .string()
    .optional()
    .describe('A mirror to fetch the payload from, or for hosts to download from.'),
  downloadOnHost: z.boolean().optional().describe('Each host downloads the programs itself.'),
  authorizedKeys: oneOrMore
    .optional()
    .describe('Files of public keys that may log in. Other keys that winnode placed are removed.'),
  skip: z.array(z.string()).optional().describe('Preflight checks and optional steps to leave out.'),
  verifyImage: z.string().optional().describe('The image of the pod that verify runs.'),
};

const { nodeName, nodeIp, ...sharableSettings } = nodeSettingsSchema.shape;

const groupName = z.string().regex(/^\w[\w.-]*$/, 'expected letters, digits, -, _ and .');
const groupSchema = z.strictObject({ ...login, ...nodeInput, ...sharableSettings });

const hostSchema = z.strictObject({
  target: z.string().min(1).describe('[user@]host[:port], or an alias from the SSH config.'),
  group: groupName.optional().describe('One of groups, whose settings it gets.'),
  ...login,
  hostKey: z.string().optional().describe("The host key's fingerprint, SHA256:..., in place of known_hosts."),
  hostname: z.string().optional().describe('Renames the computer.'),
  addresses: z
    .array(z.string())
    .optional()
    .describe("Further names and IPs for its serving certificate, such as a cloud's public IP."),
  nodeName,
  nodeIp,
  ...nodeInput,
  ...sharableSettings,
});

/** winnode.yaml. Relative paths start in the file's own folder. */
export const configSchema = z.strictObject({
  version: z
    .literal(1, 'expected 1, the only version that this winnode reads')
    .describe('The format of this file.'),
  kubeconfig: path.optional().describe("An administrator's kubeconfig."),
  context: z.string().optional().describe('A context of the kubeconfig.'),
  server: z.string().optional().describe('In place of a kubeconfig: the API server of a kubeadm join line.'),
  tokenFile: path.optional().describe("A file that holds that line's token, or the whole line."),
  caHash: oneOrMore.optional().describe("With server: the join line's sha256:HEX."),
  ignition: path.optional().describe("OpenShift: the worker's Ignition config, as a file or a URL."),
  ignitionCa: path.optional().describe('The CA of the Machine Config Server.'),
  extraCas: oneOrMore.optional().describe("Further CAs for winnode's own requests, such as a proxy's."),
  ...nodeInput,
  parallel: z.int().min(1).optional().describe('How many hosts are worked on at once. The default is 10.'),
  maxUnavailable: z
    .int()
    .min(1)
    .optional()
    .describe('How many nodes may be out of service at once. The default is 1.'),
  timeout: duration.optional().describe('The time that each host may take, such as 20m.'),
  verify: z.boolean().optional().describe('Succeed only once a pod has run on the node.'),
  ssh: z
    .strictObject({
      ...login,
      sshConfig: path.optional().describe('The SSH config file, or none.'),
      knownHosts: path.optional().describe('The known_hosts file.'),
      hostKeyPolicy: z.enum(['strict', 'accept-new', 'off']).optional().describe('How to check host keys.'),
      connectTimeout: duration.optional().describe('How long to wait for SSH.'),
    })
    .optional()
    .describe('How to log in, for every host.'),
  ...nodeSettingsSchema.shape,
  groups: z
    .record(groupName, groupSchema.nullable(), {
      error: ({ code }) =>
        code === 'invalid_key' ? 'expected a name of letters, digits, -, _ and .' : undefined,
    })
    .optional()
    .describe(
      "Settings by a group's name. A group takes a host's fields, except those that describe one machine. A host beats its group, which beats the top level.",
    ),
  hosts: z
    .array(z.union([z.string().min(1), hostSchema]))
    .max(maxHosts)
    .optional()
    .describe('The machines, each a target or a target with its own settings.'),
});

export type Config = z.infer<typeof configSchema>;
export type GroupConfig = z.infer<typeof groupSchema>;

/** For editors. It is made from the schema that validates the file, so the two cannot differ. */
export function configJsonSchema(): object {
  return { title: 'winnode.yaml', ...z.toJSONSchema(configSchema, { io: 'input', target: 'draft-7' }) };
}
