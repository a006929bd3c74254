import { code, load, prose, sentence, unpaddedTable } from './parts.js';

const { flagName, flagsOf, networkFlags, usageOf } = await load('@winnode/core/cli');
const tools = await (await load('@winnode/cli')).loadTools();

const sharedFlags = {
  'Common flags': flagsOf({ changes: true, confirms: true }),
  'SSH flags': (await load('@winnode/connect/command')).sshFlags,
  'Cluster flags': { ...(await load('@winnode/cluster/command')).clusterFlags, ...networkFlags },
};

const link = (title, text = title) => `[${text}](#${title.toLowerCase().replaceAll(' ', '-')})`;
const placeholders = { boolean: '', string: ' TEXT', integer: ' N', duration: ' DURATION', list: ' TEXT' };

function flagRow([key, { type, alias, describe, choices, required, defaultText }]) {
  const meaning = [
    sentence(describe),
    choices && `One of ${choices.map(code).join(', ')}.`,
    type === 'list' && 'May be repeated.',
    required && 'Required.',
    defaultText && `Default: ${sentence(defaultText)}`,
  ];
  const names = [
    alias && code(`${alias.length > 1 ? '--' : '-'}${alias}`),
    code(`--${flagName(key)}${placeholders[type]}`),
  ];
  return [names.filter(Boolean).join(', '), meaning.filter(Boolean).join(' ')];
}

/** The shared groups that a command takes whole, and its other flags. */
function splitFlags(command) {
  const flags = command.flags ?? {};
  const groups = Object.keys(sharedFlags).filter((title) =>
    Object.entries(sharedFlags[title]).every(([key, flag]) => flags[key] === flag),
  );
  const own = Object.entries(flags).filter(([key]) => !groups.some((title) => key in sharedFlags[title]));
  return { groups, own };
}

function commandSection(command) {
  const { groups } = splitFlags(command);
  const takes = [
    ...groups.map((title) => `the ${link(title, title.replace('Cluster', 'cluster'))}`),
    command.changes && code('--dry-run'),
    command.confirms && code('--yes'),
  ].filter(Boolean);
  const details = (command.details ?? '')
    .split('\n')
    .map((line) => (/^ {4}/.test(line) ? line : prose(line)));
  return [
    `### winnode ${command.name}`,
    code(usageOf(command)),
    `${sentence(command.summary)} ${details.join('\n')}`,
    Object.entries(command.positionals ?? {})
      .map(([key, { describe, variadic }]) => {
        const name = flagName(key).toUpperCase().replaceAll('-', '_');
        return `- ${code(variadic ? name.replace(/S$/, '') : name)}: ${sentence(describe)}`;
      })
      .join('\n'),
    takes.length > 0 && `It takes ${new Intl.ListFormat('en-GB').format(takes)}.`,
    command.examples?.length && `\`\`\`sh\n${command.examples.join('\n')}\n\`\`\``,
  ].filter(Boolean);
}

/** One table for all of a tool's commands, since they share most flags. */
function toolFlags({ commands }) {
  const rows = new Map();
  for (const command of commands) {
    for (const cells of splitFlags(command).own.map(flagRow)) {
      const row = rows.get(cells.join()) ?? { cells, users: [] };
      rows.set(cells.join(), row);
      row.users.push(command.name.split(' ').at(-1));
    }
  }
  if (rows.size === 0) return [];
  if (commands.length === 1)
    return [
      unpaddedTable(
        ['Flag', 'Meaning'],
        [...rows.values()].map(({ cells }) => cells),
      ),
    ];
  const names = new Set(commands.map(({ name }) => name.split(' ')[0]));
  return [
    `### Flags of ${new Intl.ListFormat('en-GB').format(names)}`,
    unpaddedTable(
      ['Flag', 'Meaning', 'Commands'],
      [...rows.values()].map(({ cells, users }) => [
        ...cells,
        users.length === commands.length ? 'all' : users.join(', '),
      ]),
    ),
  ];
}

export function commandSections() {
  const overview = tools.flatMap(({ commands }) =>
    commands.map(({ name, summary }) => [link(`winnode ${name}`, name), sentence(summary)]),
  );
  return [
    '## Commands',
    unpaddedTable(['Command', 'What it does'], overview),
    ...tools.flatMap((tool) => [...tool.commands.flatMap(commandSection), ...toolFlags(tool)]),
    '## Shared flags',
    ...Object.entries(sharedFlags).flatMap(([title, flags]) => [
      `### ${title}`,
      unpaddedTable(['Flag', 'Meaning'], Object.entries(flags).map(flagRow)),
    ]),
  ];
}
