import { code, load, prose, sentence, unpaddedTable } from './parts.js';

const { flagName, flagSections, flagsOf, usageOf } = await load('@winnode/core/cli');
const tools = await (await load('@winnode/cli')).loadTools();

const sharedFlags = {
  'Common flags': flagsOf({ changes: true, confirms: true }),
  'SSH flags': (await load('@winnode/connect/command')).sshFlags,
  'Cluster flags': (await load('@winnode/cluster/command')).clusterFlags,
};

const link = (title, text = title) => `[${text}](#${title.toLowerCase().replaceAll(' ', '-')})`;

function flagRow({ usage, flag: { type, alias, describe, choices, required, variable, defaultText } }) {
  const meaning = [
    sentence(describe),
    choices && `One of ${choices.map(code).join(', ')}.`,
    type === 'list' && 'May be repeated.',
    variable === false && 'Has no variable.',
    required && 'Required.',
    defaultText && `Default: ${sentence(defaultText)}`,
  ];
  const names = [alias && code(`${alias.length > 1 ? '--' : '-'}${alias}`), code(usage)];
  return [names.filter(Boolean).join(', '), meaning.filter(Boolean).join(' ')];
}

/** The titles of the shared groups that a command takes whole. */
function sharedGroupsOf({ flags = {} }) {
  return Object.keys(sharedFlags).filter((title) =>
    Object.entries(sharedFlags[title]).every(([key, flag]) => flags[key] === flag),
  );
}

/** A command's groups as its help shows them, without the flags that "Shared flags" lists. */
function ownSections(command) {
  const shared = sharedGroupsOf(command);
  const isOwn = ({ key, flag }) =>
    command.flags?.[key] === flag && !shared.some((title) => key in sharedFlags[title]);
  return flagSections(command)
    .map(({ title, flags }) => ({
      title: shared.includes(title) ? `Further ${title.replace('Cluster', 'cluster')}` : title,
      flags: flags.filter(isOwn),
    }))
    .filter(({ flags }) => flags.length > 0);
}

function commandSection(command) {
  const takes = [
    ...sharedGroupsOf(command).map((title) => `the ${link(title, title.replace('Cluster', 'cluster'))}`),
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

/** One table for each group of a tool's flags, since its commands share most of them. */
function toolFlags({ commands }) {
  const tables = new Map([['Flags', new Map()]]);
  for (const command of commands) {
    for (const { title, flags } of ownSections(command)) {
      const rows = tables.get(title) ?? new Map();
      tables.set(title, rows);
      for (const cells of flags.map(flagRow)) {
        const row = rows.get(cells.join()) ?? { cells, users: [] };
        rows.set(cells.join(), row);
        row.users.push(command.name.split(' ').at(-1));
      }
    }
  }
  const several = commands.length > 1;
  const usersCell = (users) => (users.length === commands.length ? 'all' : users.join(', '));
  const sections = [...tables]
    .filter(([, rows]) => rows.size > 0)
    .flatMap(([title, rows]) => [
      ...(title === 'Flags' ? [] : [`**${title}**`]),
      unpaddedTable(
        ['Flag', 'Meaning', ...(several ? ['Commands'] : [])],
        [...rows.values()].map(({ cells, users }) => [...cells, ...(several ? [usersCell(users)] : [])]),
      ),
    ]);
  const names = new Set(commands.map(({ name }) => name.split(' ')[0]));
  return several && sections.length > 0
    ? [`### Flags of ${new Intl.ListFormat('en-GB').format(names)}`, ...sections]
    : sections;
}

function sharedRows(flags) {
  return flagSections({ flags, changes: true, confirms: true })
    .flatMap((section) => section.flags)
    .filter(({ key }) => key in flags)
    .map(flagRow);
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
      unpaddedTable(['Flag', 'Meaning'], sharedRows(flags)),
    ]),
  ];
}
