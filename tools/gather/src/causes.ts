import { count } from '@winnode/core';
import type { ClusterFindings } from './cluster.js';
import type { HostFindings } from './host.js';

export interface Evidence extends HostFindings, ClusterFindings {
  /** Masked already, since a cause quotes a part of a line. */
  logs: readonly { path: string; text: string }[];
}

// Older lines tell of trouble that may long be over.
const recentLines = 50;
type Signs = readonly (readonly [sign: RegExp, meaning: string])[];
/** No service works with one of these. */
const fatalSigns: Signs = [
  [/not enough space on the disk/, 'The disk is full'],
  [
    /unknown flag|unrecognized feature gate|failed to (load|parse|validate).* config/i,
    'A service rejects its flags or config',
  ],
  [/^panic: /, 'A program crashed'],
  [/certificate has expired or is not yet valid/, "A certificate has expired, or the host's clock is wrong"],
];
/** A service that works may log these too. The more exact come first. */
const otherSigns: Signs = [
  [/x509: |failed to verify certificate/, 'A certificate is not trusted'],
  [/Unauthorized|provide credentials/, 'The API server refuses a credential'],
  [/proxyconnect|Proxy Authentication Required/, 'The proxy is unreachable or refuses the host'],
  [/no such host/, 'A name does not resolve'],
  [/connectex: |i\/o timeout|connection refused/, 'A server is out of reach'],
  [/failed to (get sandbox|pull) image/, 'An image cannot be pulled'],
];
const logSigns = [...fatalSigns, ...otherSigns];

function unfinishedJoin({ services = [], features }: Evidence): string[] {
  const lacking = (features?.features ?? []).filter(({ state }) => state !== 'Installed');
  const noKubelet = services.some(({ name, state }) => name === 'kubelet' && state === 'Absent');
  return [
    ...lacking.map(({ name, state }) => `The ${name} feature is not installed: it is ${state}.`),
    ...(noKubelet ? ['The kubelet service does not exist, so no bootstrap has got that far.'] : []),
  ];
}

function idleServices({ services = [] }: Evidence): string[] {
  return services
    .filter(({ state }) => state !== 'Running' && state !== 'Absent')
    .map(
      ({ name, state, exitCode }) =>
        `The service ${name} is ${state}${exitCode ? `, with exit code ${exitCode}` : ''}.`,
    );
}

/** The last line for each of these signs. A line counts only for the first sign that it has. */
function logCauses({ logs }: Evidence, signs: Signs): string[] {
  const lines = logs.flatMap(({ path, text }) =>
    text
      .split('\n')
      .slice(-recentLines)
      .map((line) => ({ path, line, meaning: logSigns.find(([sign]) => sign.test(line))?.[1] })),
  );
  return signs.flatMap(([, meaning]) => {
    const last = lines.findLast((entry) => entry.meaning === meaning);
    return last ? `${meaning}. In ${last.path}: ${last.line.trim().slice(0, 300)}` : [];
  });
}

function pendingApproval({ requests = [] }: Evidence): string[] {
  const pending = requests.filter(({ conditions }) => conditions.length === 0).map(({ name }) => name);
  return pending.length > 0
    ? [`Approval is awaited for ${count(pending.length, 'certificate request')}, such as ${pending[0]}.`]
    : [];
}

function nodeCauses({ node }: Evidence): string[] {
  if (!node) return node === null ? ['The Node is not registered.'] : [];
  const causes = node.conditions
    .filter(({ type, status }) => type !== 'Ready' && status === 'True')
    .map(({ type }) => `The Node reports ${type}.`);
  if (node.lacksOnlyNetworkPlugin) causes.push('The Node is not Ready, as no network plugin runs on it.');
  else if (!node.ready) causes.push(`The Node is not Ready: ${node.notReadyReason}`);
  if (node.awaitsCloud) causes.push('Its cloud has not initialised the Node, so it gets no pods.');
  if (node.cordoned)
    causes.push(`The Node is cordoned${node.cordonedFor ? `, by an unfinished ${node.cordonedFor}` : ''}.`);
  return causes;
}

function pendingReboot({ features }: Evidence): string[] {
  // Windows refills its pending renames after most boots, so they explain nothing.
  const signs = features?.pendingReboot.filter((sign) => sign !== 'file-renames') ?? [];
  return signs.length > 0 ? [`Windows is waiting for a reboot (${signs.join(', ')}).`] : [];
}

/** The likeliest first: each kind can bring about those after it. */
export function likelyCauses(evidence: Evidence): string[] {
  return [
    ...unfinishedJoin(evidence),
    ...logCauses(evidence, fatalSigns),
    ...idleServices(evidence),
    ...pendingApproval(evidence),
    ...logCauses(evidence, otherSigns),
    ...nodeCauses(evidence),
    ...pendingReboot(evidence),
  ];
}
