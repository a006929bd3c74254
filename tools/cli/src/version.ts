import { defineCommand, formatTable, type Tool } from '@winnode/core/cli';

/** `winnode version`, for a program of that version with these tools. */
export function versionTool(version: string, toolByName: Readonly<Record<string, Tool>>): Tool {
  const command = defineCommand({
    name: 'version',
    summary: 'Print the versions of winnode, its tools and Node.js',
    examples: ['winnode version --json'],
    run() {
      const tools = Object.entries(toolByName)
        .map(([name, tool]) => [name, tool.version] as const)
        .sort();
      const nodejs = process.versions.node;
      const rows = tools.map(([name, toolVersion]) => [`@winnode/${name}`, toolVersion]);
      return Promise.resolve({
        changed: false,
        data: { version, nodejs, tools: Object.fromEntries(tools) },
        text: formatTable([['winnode', version], ['Node.js', nodejs], ...rows]),
      });
    },
  });
  return { version, commands: [command] };
}
