import { coreError, isMapping, parseYaml, validate } from '@winnode/core';
import { z } from 'zod';

/** For each registry or repository, `user:password` in base64. */
export type RegistryCredentials = Record<string, string>;

/** Docker and the kubelet read field names in any letter case. */
function fields<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.infer<z.ZodObject<Shape>>> {
  const lowered = (value: unknown): unknown =>
    isMapping(value)
      ? Object.fromEntries(Object.entries(value).map(([key, field]) => [key.toLowerCase(), field]))
      : value;
  return z.preprocess(lowered, z.object(shape));
}

const text = z.string().optional();
const entrySchema = fields({
  auth: text,
  username: text,
  password: text,
  identitytoken: text,
  registrytoken: text,
});
const dockerConfig = fields({
  auths: z.record(z.string(), entrySchema),
  credsstore: text,
  credhelpers: z.record(z.string(), z.string()).optional(),
});
const secretData = z.record(z.string(), z.string()).default({});
const secretSchema = z.object({ data: secretData, stringData: secretData });

// Azure Container Registry takes this user's identity token as a password too.
const azureTokenUser = '00000000-0000-0000-0000-000000000000';

const hint =
  'Give a config.json whose "auths" hold the credentials, as `podman login --authfile FILE` writes it. ' +
  'A credential helper cannot serve a node.';

/** Also from a Kubernetes Secret, and from the older .dockercfg, which is the "auths" alone. */
async function readDockerConfig(content: string, label: string): Promise<z.infer<typeof dockerConfig>> {
  let parsed = await parseYaml(content, label);
  if (isMapping(parsed) && parsed.kind === 'Secret') {
    const { data, stringData } = validate(secretSchema, parsed, label);
    const inner = ['.dockerconfigjson', '.dockercfg']
      .map((key) => stringData[key] ?? Buffer.from(data[key] ?? '', 'base64').toString())
      .find(Boolean);
    if (!inner) throw coreError('BAD_INPUT', `${label} is a Secret with no .dockerconfigjson.`, { hint });
    parsed = await parseYaml(inner, label);
  }
  const isLogin = (entry: unknown): boolean => typeof entrySchema.safeParse(entry).data?.auth === 'string';
  const isBare = isMapping(parsed) && Object.values(parsed).some(isLogin);
  return validate(dockerConfig, isBare ? { auths: parsed } : parsed, label, hint);
}

/** A kubelet knows only a user and a password. `remark` ends "The login for REGISTRY". */
function loginOf(
  entry: z.infer<typeof entrySchema>,
  helper: string | undefined,
): { login?: Buffer; remark?: string } {
  const { auth, username, password = '', identitytoken, registrytoken } = entry;
  const login = auth ? Buffer.from(auth, 'base64') : Buffer.from(username ? `${username}:${password}` : '');
  const [user, secret] = login.toString().split(/:(.*)/s);
  const leftOut = (why: string): { remark: string } => ({ remark: `${why}, so a node cannot use it` });
  if (secret)
    return {
      login,
      remark: /\n$/.test(secret) ? 'ends in a line break, as `echo | base64` leaves' : undefined,
    };
  if (identitytoken && user === azureTokenUser) {
    return {
      login: Buffer.from(`${user}:${identitytoken}`),
      remark: 'is from `az acr login`, and expires within hours',
    };
  }
  if (identitytoken || registrytoken)
    return leftOut(identitytoken ? 'is an identitytoken' : 'is a registrytoken');
  if (auth || username) return { login, remark: 'has no password' };
  return leftOut(helper ? `is kept by docker-credential-${helper}` : 'has no user name');
}

export async function parsePullSecret(
  content: string,
  label: string,
  warn: (message: string) => void,
): Promise<RegistryCredentials> {
  const { auths, credsstore, credhelpers = {} } = await readDockerConfig(content, label);
  const credentials: [string, string][] = [];
  const remarks: string[] = [];
  for (const registry of Object.keys({ ...auths, ...credhelpers })) {
    const { login, remark } = loginOf(auths[registry] ?? {}, credhelpers[registry] ?? credsstore);
    if (login && !login.includes(':')) {
      throw coreError(
        'BAD_INPUT',
        `${label} has an entry for ${registry} that is not user:password in base64.`,
      );
    }
    if (login) credentials.push([registry, login.toString('base64')]);
    if (remark) remarks.push(`The login for ${registry} ${remark}.`);
  }
  if (credentials.length === 0 && Object.keys(auths).length > 0) {
    throw coreError('BAD_INPUT', `${label} names registries but holds no credentials. ${remarks.join(' ')}`, {
      hint,
    });
  }
  for (const remark of remarks) warn(`${label}: ${remark}`);
  return Object.fromEntries(credentials);
}

function scopeOf(key: string): string {
  return key
    .toLowerCase()
    .replace(/^https?:\/\//, '')
    .replace(/\/?$/, '/')
    .replace(/^([^/]*)\/v[12]\//, '$1/')
    .replace(/^(?:index|registry-1)\.docker\.io\//, 'docker.io/');
}

/** The credentials whose key is the longest start of `repository`. As for the kubelet, * is any part of one DNS label. */
export function credentialsFor(credentials: RegistryCredentials, repository: string): string | undefined {
  const patternOf = (key: string): RegExp =>
    new RegExp(
      `^${scopeOf(key)
        .replace(/[^\w*]/g, '\\$&')
        .replace(/\*+/g, '[^./:]*')}`,
    );
  const [best] = Object.keys(credentials)
    .filter((key) => patternOf(key).test(scopeOf(repository)))
    .sort((a, b) => scopeOf(b).length - scopeOf(a).length);
  return best === undefined ? undefined : credentials[best];
}
