// Names remote operations by what they do. Their order is no use for that, as some run side by side.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { ApiWrite } from '../lab/cluster/front.js';
import type { LabHost, Operation } from '../lab/index.js';
import { root } from '../support/winnode.js';

export type Phase = Operation['phase'];

const workFolder = 'C:\\Users\\Administrator\\.winnode';
const scriptFolder = join(root, 'powershell');
const scriptNames = new Map(
  readdirSync(scriptFolder, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ps1'))
    .map((file) => {
      const hash = createHash('sha256').update(readFileSync(join(scriptFolder, file)));
      return [`${hash.digest('hex')}.ps1`, basename(file)];
    }),
);

/** The launcher's last argument is the request itself, or the name of the file that holds it. */
function functionsOf(host: LabHost, command: string): string {
  const launcher = Buffer.from(command.split(' ').at(-1) ?? '', 'base64').toString('utf16le');
  const request = /'([^']+)'$/.exec(launcher)?.[1] ?? '';
  try {
    const text = request.endsWith('.json')
      ? readFileSync(host.localPath(`${workFolder}\\${request}`), 'utf8')
      : Buffer.from(request, 'base64').toString();
    const { calls } = JSON.parse(text) as { calls: { command: string }[] };
    return [...new Set(calls.map((call) => call.command))].join('+');
  } catch {
    return 'unreadable';
  }
}

function uploadName(path: string): string {
  const name = path.split(/[\\/]/).at(-1) ?? '';
  if (name.endsWith('.part')) return 'chunk';
  if (name.endsWith('.run')) return 'upload-marker';
  if (/^[0-9a-f]{64}\.json$/.test(name)) return 'request';
  return scriptNames.get(name) ?? name;
}

/** `boot` counts the host's reboots, which sets a wait for the shutdown apart from the look after it. */
export function hostOperationName(host: LabHost, { kind, detail }: Operation, boot: number): string {
  if (kind === 'upload') return `upload:${uploadName(detail)}`;
  const functions = functionsOf(host, detail);
  return `exec:${functions}${functions === 'Watch-Reboot' ? `@boot${boot}` : ''}`;
}

/** All slots are on one Lease, so a write is told apart by what it says of the writer's own node. */
function slotAction({ body, user = '' }: ApiWrite): string {
  const { metadata } = JSON.parse(body.toString()) as { metadata: { annotations?: Record<string, string> } };
  const { nodes = {} } = JSON.parse(metadata.annotations?.['winnode/slots'] ?? '{}');
  return !nodes[user] ? 'release' : nodes[user].renewals === 0 ? 'take' : 'renew';
}

export function apiOperationName(write: ApiWrite): string {
  const { method, path } = write;
  const resource = /^\/(?:api|apis\/[^/]+)\/[^/]+\/(?:namespaces\/[^/]+\/)?([^/?]+)/.exec(path)?.[1];
  return resource === 'leases' ? `api:${slotAction(write)}-slot` : `api:${method}-${resource ?? path}`;
}

export const leaseRenewal = 'upload:lease.json#2';
export const slotRenewal = 'api:renew-slot#1';
/** How often these happen depends on speed or on other hosts, so only this many of each are cut. */
const timedOperations: Readonly<Record<string, number>> = {
  'upload:lease.json': 2,
  'api:take-slot': 1,
  'api:renew-slot': 1,
  'api:release-slot': 1,
};

/** Numbers the operations of one run: `NAME#OCCURRENCE`. */
export class OperationLog {
  /** Those that were seen both to begin and to end. */
  readonly completed: string[] = [];
  readonly #counts = new Map<string, number>();

  record(name: string, phase: Phase): string {
    const occurrence = (this.#counts.get(`${phase} ${name}`) ?? 0) + 1;
    this.#counts.set(`${phase} ${name}`, occurrence);
    const id = `${name}#${occurrence}`;
    const isLaterRenewal = occurrence > (timedOperations[name] ?? Infinity);
    if (phase === 'after' && !isLaterRenewal) this.completed.push(id);
    return id;
  }
}
