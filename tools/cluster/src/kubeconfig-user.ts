import { isMapping, readText } from '@winnode/core';
import { isKeyPair, isToken, type Credential, type CredentialSource } from './credential.js';
import { ExecPlugin, type PluginOptions } from './exec-plugin.js';
import type { KubeconfigEntry } from './kubeconfig-entry.js';

function providerToken(user: KubeconfigEntry): string | undefined {
  const provider = user.fields['auth-provider'];
  if (!isMapping(provider)) return undefined;
  const token = isMapping(provider.config) ? provider.config['id-token'] : undefined;
  if (typeof token !== 'string') throw user.invalid('auth-provider', 'has no id-token; use an exec plugin');
  return token;
}

function basicLogin({ fields }: KubeconfigEntry): string | undefined {
  const { username, password } = fields as Partial<Record<string, string | number>>;
  return username ? `Basic ${Buffer.from(`${username}:${password ?? ''}`).toString('base64')}` : undefined;
}

/** In kubectl's order: a token file, a token, a password and last a plugin. A certificate goes with all but that. */
export async function credentialOf(
  user: KubeconfigEntry,
  clusterForPlugin: object,
  options: PluginOptions,
): Promise<Credential | CredentialSource> {
  const [cert, key] = await Promise.all([user.pem('client-certificate'), user.pem('client-key')]);
  if ((cert ?? key) && !isKeyPair(cert, key)) {
    const problem = cert && key ? 'are damaged, encrypted or not a pair' : 'go together';
    throw user.invalid('client-certificate', `and client-key ${problem}`);
  }
  const withToken = (field: string, token: string): Credential => {
    if (!isToken(token)) throw user.invalid(field, 'must hold one word of ASCII');
    return { cert, key, authorization: `Bearer ${token}` };
  };
  const tokenFile = user.text('tokenFile');
  const token = tokenFile ? undefined : (user.text('token') ?? providerToken(user));
  if (user.fields.exec) {
    if (!tokenFile && !token && !cert) {
      if (basicLogin(user)) user.warn('username', 'and password are not used, as there is a plugin too');
      return new ExecPlugin(user.exec, clusterForPlugin, options);
    }
    user.warn('exec', 'is not run, as there is a token or a certificate too');
  }
  if ((tokenFile ?? token) && basicLogin(user)) {
    user.warn('username', 'and password are not used, as there is a token too');
  }
  if (!tokenFile) return token ? withToken('token', token) : { cert, key, authorization: basicLogin(user) };
  const fetch = async (): Promise<Credential> => {
    const text = await readText({ path: user.resolve(tokenFile) }, "The kubeconfig's tokenFile");
    return withToken('tokenFile', text.trim());
  };
  await fetch();
  return { fetch };
}

export function impersonationOf(user: KubeconfigEntry): Record<string, string[]> {
  // Going on without any of them would act with other rights than kubectl does.
  const name = user.text('as');
  const stray = ['as-uid', 'as-groups', 'as-user-extra'].find((field) => user.fields[field]);
  if (!name && stray) throw user.invalid(stray, 'needs as');
  const valuesOf = (field: string, list: unknown): string[] => {
    if (!Array.isArray(list) || list.some((value) => typeof value !== 'string' || /\p{Cc}/u.test(value))) {
      throw user.invalid(field, 'must be a list of texts, each on one line');
    }
    // Node writes a header as Latin-1, and the server reads UTF-8.
    return list.map((value: string) => Buffer.from(value).toString('latin1'));
  };
  const extras = user.fields['as-user-extra'] ?? {};
  if (!isMapping(extras)) throw user.invalid('as-user-extra', 'must be a mapping');
  const uid = user.text('as-uid');
  const headers: Record<string, string[]> = {
    'impersonate-user': valuesOf('as', name ? [name] : []),
    'impersonate-uid': valuesOf('as-uid', uid ? [uid] : []),
    'impersonate-group': valuesOf('as-groups', user.fields['as-groups'] ?? []),
  };
  for (const [extra, values] of Object.entries(extras)) {
    headers[`impersonate-extra-${encodeURIComponent(extra)}`] = valuesOf('as-user-extra', values);
  }
  return Object.fromEntries(Object.entries(headers).filter(([, values]) => values.length > 0));
}
