// An OpenShift node, where real Windows does what is easy to overlook.
import { afterAll, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { startLab } from '../lab/index.js';
import { lines } from '../lab/tests/clients.js';
import { rebuildHost } from '../support/arrange.js';
import { winnodeJson } from '../support/winnode.js';

let lab, host;
beforeAll(async () => {
  lab = await startLab({ cluster: 'openshift', timings: { powershellStart: 0 } });
  [host] = lab.hosts;
});
beforeEach(() => rebuildHost(lab, host, { containers: true }));
afterAll(() => lab?.stop());

const run = (verb) => winnodeJson(lab, [verb, host.target, '-c', lab.config]);

test("a host that could not run the network's start-up task is refused", async () => {
  host.setFault('signed-scripts-only');
  expect((await run('bootstrap')).outcome).toMatch(/^PREFLIGHT_FAILED[^]*execution-policy.*AllSigned/);
});

test('it stays Done once its address is on a virtual adapter, beside the source VIP', async () => {
  expect((await run('bootstrap')).outcome).toBe('ok');
  const adapters = await lines(host, '(Get-NetIPAddress -AddressFamily IPv4).InterfaceAlias');
  expect(adapters).toEqual(expect.arrayContaining(['vEthernet (Ethernet)', 'vEthernet (VIPEndpoint)']));
  expect((await run('status')).hosts).toMatchObject([{ state: 'Done' }]);
});
