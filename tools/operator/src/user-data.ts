// The first-boot script that a MachineSet names in userDataSecret.
import { serverSideApply, type KubeSecret } from '@winnode/cluster';
import { publicKeysOfIdentity, readPublicKeys, userData } from '@winnode/connect';
import type { Cloud } from '@winnode/core';
import type { Context } from './context.js';
import type { Input } from './input.js';
import { inNamespace, names } from './resource.js';

const userDataSecret = { namespace: 'openshift-machine-api', name: 'windows-user-data' } as const;

/** Any other platform gets the form for cloudbase-init. */
async function cloudOf({ cluster, signal }: Context): Promise<Cloud> {
  const infrastructure = await cluster.get<{ status?: { platformStatus?: { type?: string } } }>(
    '/apis/config.openshift.io/v1/infrastructures/cluster',
    { signal },
  );
  const platform = infrastructure?.status?.platformStatus?.type?.toLowerCase();
  return (['aws', 'gcp', 'azure'] as const).find((cloud) => cloud === platform) ?? 'vsphere';
}

/** The keys that the operator logs in with, less any that authorizedKeys is rotating out. */
async function loginKeys({ ssh, authorizedKeys = [] }: Input['config']): Promise<string[]> {
  const [own, listed] = await Promise.all([publicKeysOfIdentity(ssh), readPublicKeys(authorizedKeys)]);
  const staying = own.filter((key) => listed.some(({ base64 }) => base64 === key.base64));
  return (staying.length > 0 ? staying : own).map(({ type, base64 }) => `${type} ${base64}`);
}

export async function keepUserData(context: Context, { config, reading }: Input): Promise<void> {
  const { cluster, logger, signal } = context;
  if (reading.profile !== 'openshift' || reading.runsWmco) return;
  const keys = await loginKeys(config);
  if (keys.length === 0 || !(await cluster.get('/apis/machine.openshift.io/v1beta1', { signal }))) return;

  const script = await userData({ content: keys.join('\n') }, { cloud: await cloudOf(context) });
  const data = { userData: Buffer.from(script).toString('base64') };
  const { namespace, name } = userDataSecret;
  const path = `${inNamespace(namespace, 'secrets')}/${name}`;
  if ((await cluster.get<KubeSecret>(path, { signal }))?.data?.userData === data.userData) return;
  // Unlike a POST, this names what it creates, so the right to create can be limited to that name.
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: userDataSecret, data };
  await serverSideApply(cluster, path, secret, { fieldManager: names.operator, force: true, signal });
  logger.info(`Wrote the first-boot script to the Secret ${namespace}/${name}.`);
}
