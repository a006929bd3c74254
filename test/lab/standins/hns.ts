// The Host Network Service's request interface. Its state is shared with the overlay's stand-in programs.
import { covers } from '../cluster/pod-network/addresses.js';
import { Hns, type HnsEndpoint, type HnsNetwork } from '../programs/hns.js';
import { WindowsError } from '../windows/errors.js';
import type { Machine } from '../windows/machine.js';
import { sameText } from './output.js';
import type { StandIns } from './types.js';

interface HnsRequest {
  method: string;
  path: string;
  request: string;
}

type Body = Record<string, unknown>;

const invalid = (): WindowsError => new WindowsError(87, 'The parameter is incorrect. ');
const exists = (): WindowsError => new WindowsError(5010, 'The object already exists. ');

function byId<T extends { ID: string }>(items: readonly T[], id: unknown): T {
  const found = items.find((item) => sameText(item.ID, id));
  if (!found) throw new WindowsError(1168, 'Element not found. ');
  return found;
}

function parseBody(request: string): Body {
  try {
    return JSON.parse(request) as Body;
  } catch {
    throw new WindowsError(87, 'Invalid JSON document string. ');
  }
}

function createNetwork(hns: Hns, { Name, Type, Subnets }: Body): HnsNetwork {
  const type = ['Overlay', 'L2Bridge', 'nat'].find((known) => sameText(known, Type));
  const subnet = (Subnets as HnsNetwork['Subnets'] | undefined)?.[0]?.AddressPrefix;
  if (typeof Name !== 'string' || !type || !subnet) throw invalid();
  if (hns.networkNamed(Name)) throw exists();
  return hns.addNetwork(Name, subnet, { type });
}

function attachToHost(endpoint: HnsEndpoint, body: Body): void {
  if (body.SystemType !== 'Host' || typeof body.CompartmentId !== 'number') throw invalid();
  if (endpoint.CompartmentId) throw exists();
  endpoint.CompartmentId = body.CompartmentId;
}

/** HNS spells a reference to a network in another case than that network's own id. */
const show = (endpoint: HnsEndpoint): object => ({
  ...endpoint,
  VirtualNetwork: endpoint.VirtualNetwork.toLowerCase(),
});

function answer(machine: Machine, { method, path, request }: HnsRequest): unknown {
  machine.demandAdministrator();
  const hns = new Hns(machine);
  const [, kind, id, action] = path.split('/');
  const call = [method, kind, id && 'id', action].filter(Boolean).join(' ');
  if (hns.stumbles(call)) throw new WindowsError(1168, 'Element not found. ');
  switch (call) {
    case 'GET networks':
      return hns.networks;
    case 'GET networks id':
      return byId(hns.networks, id);
    case 'POST networks':
      return createNetwork(hns, parseBody(request));
    case 'DELETE networks id':
      return hns.removeNetwork(byId(hns.networks, id));
    case 'GET endpoints':
      return hns.endpoints.map(show);
    case 'GET endpoints id':
      return show(byId(hns.endpoints, id));
    case 'POST endpoints': {
      const body = parseBody(request);
      const address = typeof body.IPAddress === 'string' ? body.IPAddress : undefined;
      if (hns.endpoints.some(({ IPAddress }) => IPAddress === address)) throw exists();
      const network = byId(hns.networks, body.VirtualNetwork);
      if (address && !covers(network.Subnets[0]?.AddressPrefix, `${address}/32`)) throw invalid();
      return show(hns.addEndpoint(network, String(body.Name ?? 'Ethernet'), address));
    }
    case 'POST endpoints id attach':
      return attachToHost(byId(hns.endpoints, id), parseBody(request));
    case 'DELETE endpoints id':
      return hns.removeEndpoint(byId(hns.endpoints, id));
    case 'GET policylists':
      return [];
    default:
      throw invalid();
  }
}

export const hns: StandIns = {
  handlers: {
    'hns.output': (request: HnsRequest, { machine }) => answer(machine, request) ?? [],
    'hns.call': (request: HnsRequest, { machine }) => {
      if (!machine.hasFeature('Containers')) throw new WindowsError(0, "Unable to load DLL 'vmcompute.dll'.");
      try {
        return JSON.stringify({ Success: true, Output: answer(machine, request) });
      } catch (error) {
        if (!(error instanceof WindowsError)) throw error;
        return JSON.stringify({ Success: false, Error: error.message, ErrorCode: 0x80070000 + error.code });
      }
    },
  },
};
