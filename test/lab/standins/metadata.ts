// The clouds' metadata services, as WebRequest.cs reaches them. Every answer comes from the model, and nothing is dialled.
import { randomUUID } from 'node:crypto';
import { awsHostname, instanceOf } from '../clouds/instance.js';
import { WindowsError } from '../windows/errors.js';
import type { Machine } from '../windows/machine.js';
import type { Caller, StandIns } from './types.js';

interface Request {
  url: string;
  method: string;
  headers: Record<string, string>;
  usesProxy: boolean;
}

/** The body, or an error's status. */
function answer(machine: Machine, { url, method, headers }: Request): string | number | undefined {
  const instance = instanceOf(machine);
  const { host, pathname, searchParams } = new URL(url);
  const header = (name: string): string | null => new Headers(headers).get(name);
  if (host !== '169.254.169.254') return undefined;
  switch (instance?.cloud) {
    // With tokens required, as on new instances.
    case 'aws': {
      if (method === 'PUT' && pathname === '/latest/api/token') {
        const seconds = Number(header('X-aws-ec2-metadata-token-ttl-seconds'));
        if (!(seconds >= 1 && seconds <= 21_600)) return 400;
        const token = randomUUID();
        machine.volatile.set(`metadata-token ${token}`, true);
        return token;
      }
      if (!machine.volatile.has(`metadata-token ${header('X-aws-ec2-metadata-token')}`)) return 401;
      const items: Record<string, string> = {
        '/latest/meta-data/instance-id': instance.id,
        '/latest/meta-data/local-hostname': awsHostname(machine, instance, instance.dhcpDomains),
        '/latest/meta-data/placement/region': instance.region,
      };
      return items[pathname] ?? 404;
    }
    case 'gcp': {
      if (header('Metadata-Flavor') !== 'Google') return 403;
      const items: Record<string, string> = {
        '/computeMetadata/v1/instance/name': instance.name,
        '/computeMetadata/v1/instance/hostname':
          instance.customHostname ?? `${instance.name}.europe-west1-b.c.example-project.internal`,
      };
      return items[pathname] ?? 404;
    }
    case 'azure': {
      if (header('Metadata') !== 'true' || !searchParams.has('api-version')) return 400;
      const items: Record<string, string> = {
        '/metadata/instance/compute/name': instance.name,
        '/metadata/instance/compute/vmScaleSetName': instance.scaleSet ?? '',
        '/metadata/instance/compute/osProfile/computerName': instance.computerName,
      };
      if (!(pathname in items)) return 404;
      return searchParams.get('format') === 'text' ? items[pathname] : 400;
    }
    default:
      return undefined;
  }
}

/** The paths that a machine has asked for since it was built. */
export function metadataRequests(machine: Machine): string[] {
  if (!machine.persistent.has('web-requests')) machine.persistent.set('web-requests', []);
  return machine.persistent.get('web-requests') as string[];
}

export const metadata: StandIns = {
  handlers: {
    'web.request'(request: Request, { machine }: Caller): Buffer {
      metadataRequests(machine).push(new URL(request.url).pathname);
      // Every lab host is taken to have a system proxy, which has no way to the host's own link-local address.
      const result = request.usesProxy ? 502 : answer(machine, request);
      if (result === undefined) throw new WindowsError(0, 'Unable to connect to the remote server');
      if (typeof result === 'number')
        throw new WindowsError(0, `The remote server returned an error: (${result}).`);
      return Buffer.from(result);
    },
  },
};
