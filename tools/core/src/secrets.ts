// What a secret is: by its shape, by the name that it stands under, and by the file that it is in.

export const secretMask = '[redacted]';

type Shapes = readonly (readonly [shape: RegExp, replacement: string])[];

const secretWord =
  '(?:token|pass(?:word|wd|phrase)|pwd|secret|credentials?|api[-_]?key|access[-_]?key|key-data|authorization|connection_?string)';
const secretField = new RegExp(`${secretWord}$|^auth$`, 'i');
const secretVariable = new RegExp(`${secretWord}|(?:^|_)(?:pass|auth)(?:_|$)|key(?:_|$)`, 'i');
const value = String.raw`\\?"[^"\n]{0,4096}"|'[^'\n]{0,4096}'|[^\s"',]+`;
const urlPassword = /(:\/\/[^\s/:@]{0,256}:)[^\s/]{1,1024}@/g;

// Every quantifier that can backtrack is bounded, as these also run over megabytes of log text.
export const certainShapes: Shapes = [
  [/-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]{0,20}PRIVATE KEY-----|$)/g, secretMask],
  // A bootstrap token's id is public and helps to find its Secret. A host name can look the same up to its next dot.
  [/(?<![\w.-])([a-z0-9]{6})\.[a-z0-9]{16}(?![\w-]|\.\w)/g, `$1.${secretMask}`],
  [/\beyJ[\w-]{8,4096}\.[\w-]{8,16384}\.[\w-]*/g, secretMask],
  [/\bsha256~[\w-]{20,}/g, secretMask],
  [urlPassword, `$1${secretMask}@`],
  [/\b(Bearer|Basic) (?![a-z]+\b(?![+/=._~-]\S))[\w+/=.~-]{8,}/g, `$1 ${secretMask}`],
  [
    /((?:^|[{,"'])[ \t]{0,64}(?:token|password|client-key-data|auth|identitytoken)\\?["']?[ \t]{0,8}[:=][ \t]{0,8}\\?["']?)[^\s"',\\]+/gim,
    `$1${secretMask}`,
  ],
];

/** These also match some harmless text, so they would spoil a message. */
export const likelyShapes: Shapes = [
  [
    new RegExp(
      String.raw`(${secretWord}(?:\\?["'])?[ \t]{0,8}[=:][ \t]{0,8})(?:(?:Bearer|Basic) )?(?:${value})`,
      'gi',
    ),
    `$1${secretMask}`,
  ],
  [new RegExp(String.raw`(--[\w-]{0,40}${secretWord}[ \t]{1,8})(?!-)(?:${value})`, 'gi'), `$1${secretMask}`],
  // Base64 of a PEM block, which may be a key.
  [/LS0tLS1CRUdJTi[\w+/=]*/g, secretMask],
  // The end of a file may start inside a key, with its first line cut off.
  [/^[\s\S]*-----END [A-Z ]{0,20}PRIVATE KEY-----/, secretMask],
];

/** A secret as logs show it: plain, in a URL, in JSON and in base64. */
export function formsOf(secret: string): string[] {
  return [
    secret,
    encodeURIComponent(secret.replace(/\p{Cs}/gu, '')),
    JSON.stringify(secret).slice(1, -1),
    Buffer.from(secret).toString('base64'),
  ];
}

export function isSecretField(name: string): boolean {
  return secretField.test(name);
}

export function holdsUrlPassword(text: string): boolean {
  return text.search(urlPassword) >= 0;
}

/** A web server's login may also be a token alone, in the place of a user name. */
export function holdsUrlLogin(text: string): boolean {
  return holdsUrlPassword(text) || /https?:\/\/[^\s/?#"]{1,1024}@/i.test(text);
}

/** Proxy variables are often written without a scheme. */
function passwordsInUrl(text: string): string[] {
  const [, user, password] = /(?:^|:\/\/)([^\s/:@]{0,256}):(?!\/\/)(\S{1,1024})@[^\s@]/.exec(text) ?? [];
  if (password === undefined) return [];
  const decoded = new URLSearchParams(`p=${password.replace(/[+&]/g, encodeURIComponent)}`).get('p') ?? '';
  return [password, decoded, `${user}:${decoded}`];
}

/** What to mask in the output of a program that has this environment variable. It is empty for a harmless one. */
export function secretsOfVariable(name: string, text: string): string[] {
  const passwords = passwordsInUrl(text);
  if (passwords.length > 0 || text === '') return passwords;
  return secretVariable.test(name) || certainShapes.some(([shape]) => text.search(shape) >= 0) ? [text] : [];
}

/** The secrets in a Docker config, a kubeconfig or a cloud's config, whether it is JSON, YAML or INI. */
export function secretsInConfig(text: string): string[] {
  const field =
    /([\w-]{1,64})["']?[ \t]{0,8}[:=][ \t]{0,8}("(?:[^"\\\n]|\\.){1,16384}"|'[^'\n]{1,16384}'|[^\s"'{[]+)/g;
  return [...text.matchAll(field)].flatMap(([, name = '', written = '']) => {
    if (!isSecretField(name)) return [];
    const secret = written.replace(/^(["'])(.*)\1$/, '$2');
    const login = /^auth$/i.test(name) ? Buffer.from(secret, 'base64').toString() : '';
    return [secret, secret.replace(/\\(.)/g, '$1'), login, login.slice(login.indexOf(':') + 1)].filter(
      Boolean,
    );
  });
}

/** A file on a node that exists to hold a credential. */
export function isCredentialFile(path: string): boolean {
  return /\\pki(\\|$)|\.(key|pem|pfx|p12)$|kubeconfig[^\\]*$|\\(config\.json|cloud\.conf|bootstrap-kubelet\.conf)$/i.test(
    path,
  );
}
