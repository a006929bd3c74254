import { commandSections } from './commands.js';
import { code, load, prose, sentence, table, unpaddedTable } from './parts.js';

const introduction = `# Reference

\`npm run docs\` makes this page from the code's own declarations. It covers the [conventions](#conventions),
[exit codes](#exit-codes), [commands](#commands), [shared flags](#shared-flags), [config file](#config-file) and
[preflight checks](#preflight-checks). Error codes are in [Troubleshooting](troubleshooting.md).

## Conventions

- \`winnode X\` and \`winnode-X\` are the same command. Each takes \`--help\`, \`--version\` and the
  [common flags](#common-flags); \`--dry-run\` and \`--yes\` apply where a command's section says so.
- \`winnode help X\` is \`winnode X --help\`. A mistyped command or flag gets a suggestion.
- Each flag is also a variable, unless its row says otherwise: \`--node-name\` is \`WINNODE_NODE_NAME\`. A flag beats its variable, which beats
  the config file. \`KUBECONFIG\`, \`HTTPS_PROXY\`, \`HTTP_PROXY\` and \`NO_PROXY\` work as usual.
- A duration has a unit, as in \`90s\` or \`10m\`.
- Results go to stdout, and logs and progress to stderr.
- With \`--log-format json\`, each line of the log is an object with a \`level\`, a \`message\` and a \`timestamp\`.
  A line about one host adds \`host\`, and an error adds its \`code\` and \`hint\`. It is the default of \`operator run\`.
- With \`--json\`, stdout is one object: \`{"ok": true, "changed": false, ...}\`, or \`{"ok": false, "error": {...}}\`
  whose error has a \`code\`, a \`message\`, a \`hint\` and \`retryable\`. A command that takes several hosts adds \`hosts\`, a list
  of \`{"target", "ok", "changed", ...}\`, even for one.
- The first Ctrl-C stops cleanly, and a second one stops at once.`;

const exitMeanings = {
  done: 'Done.',
  failed: 'Failed.',
  badInput: 'Bad usage or input.',
  unreachable: 'Unreachable.',
  refused: 'A login or a host key was refused.',
  rebootRequired: 'A reboot is required.',
  notDone: 'A check found that a host is not Done, a network is not ready, or a service does not run.',
  interrupted: 'Interrupted.',
};

async function exitCodeSection() {
  const rows = Object.entries((await load('@winnode/core')).ExitCode).map(([name, number]) => {
    if (!exitMeanings[name]) throw new Error(`Give ExitCode.${name} a meaning in ${import.meta.filename}.`);
    return [number, exitMeanings[name]];
  });
  return [
    '## Exit codes',
    table(['Code', 'Meaning'], rows),
    'A run over several hosts exits with 1 if any host gave 1, and otherwise with the highest of their codes. `exec` passes on a code from 0 to 255, and turns a larger one into 1.',
  ];
}

function typeOf(schema) {
  if (schema.anyOf) return [...new Set(schema.anyOf.map(typeOf))].join(' or ');
  if (schema.enum || 'const' in schema) return (schema.enum ?? [schema.const]).map(code).join(', ');
  if (schema.type === 'array') return `list of ${typeOf(schema.items)}`;
  return { object: 'map', string: 'text' }[schema.type] ?? schema.type ?? 'any';
}

function fieldRows(schema, path, topLevel = schema.properties) {
  if (schema.anyOf) return schema.anyOf.flatMap((choice) => fieldRows(choice, path, topLevel));
  if (schema.items) return fieldRows(schema.items, `${path}[]`, topLevel);
  return Object.entries(schema.properties ?? {}).flatMap(([name, field]) => {
    // A file's field says that {content} may stand for its path.
    if (name === 'content') return [];
    const fieldPath = path ? `${path}.${name}` : name;
    if (!field.description) throw new Error(`The config field ${fieldPath} has no description.`);
    const meaning = prose(field.description) + (schema.required?.includes(name) ? ' Required.' : '');
    if (path === 'hosts[]' && name in topLevel)
      return [[code(fieldPath), typeOf(field), `As ${code(name)} above, for this host.`]];
    return [[code(fieldPath), typeOf(field), meaning], ...fieldRows(field, fieldPath, topLevel)];
  });
}

export async function referencePage(configSchema) {
  const { preflightChecks } = await load('@winnode/preflight');
  return [
    introduction,
    ...(await exitCodeSection()),
    ...commandSections(),
    '## Config file',
    "`winnode.yaml` holds these fields, and an unknown one is an error. Relative paths start in the file's own folder. " +
      'For checks in an editor, use [winnode.schema.json](winnode.schema.json).',
    unpaddedTable(['Field', 'Type', 'Meaning'], fieldRows(configSchema, '')),
    '## Preflight checks',
    '`--skip NAME` leaves one out.',
    unpaddedTable(
      ['Name', 'What it checks'],
      preflightChecks.map(({ name, summary }) => [code(name), sentence(summary)]),
    ),
  ].join('\n\n');
}
