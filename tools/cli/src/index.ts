import { fileURLToPath } from 'node:url';
import { helpPages, runTools, type Tool } from '@winnode/core/cli';
import { tool as bootstrap } from '@winnode/bootstrap/command';
import { tool as connect } from '@winnode/connect/command';
import { tool as feature } from '@winnode/feature/command';
import { tool as ignition } from '@winnode/ignition/command';
import { tool as kubeconfig } from '@winnode/kubeconfig/command';
import { tool as network } from '@winnode/network/command';
import { tool as node } from '@winnode/node/command';
import { tool as operator } from '@winnode/operator/command';
import { tool as payload } from '@winnode/payload/command';
import { tool as render } from '@winnode/render/command';
import { tool as service } from '@winnode/service/command';
import { tool as transfer } from '@winnode/transfer/command';
import manifest from '../package.json' with { type: 'json' };
import { completionRequest } from './completion-scripts.js';
import { complete, completionTool } from './completion.js';
import { versionTool } from './version.js';

// Only declarations load here, in the order of the overview. A tool's library loads when it runs.
const own = {
  bootstrap,
  operator,
  connect,
  transfer,
  feature,
  kubeconfig,
  service,
  ignition,
  render,
  node,
  network,
  payload,
};

// scripts/build.js asks for the help pages, and leaves them beside this file.
const helpRequest = '__help';

function toolsAt(version: string): Tool[] {
  const tools = Object.values(own);
  return [...tools, versionTool(version, own), completionTool(tools)];
}

export function loadTools(): Promise<Tool[]> {
  return Promise.resolve(toolsAt(manifest.version));
}

function programAt(version: string): Parameters<typeof runTools>[0] {
  return {
    tools: toolsAt(version),
    version,
    introduction: 'Turn a Windows Server machine into a Kubernetes or OpenShift worker over SSH.',
    helpFile: fileURLToPath(new URL('help.json', import.meta.url)),
    manualFolder: fileURLToPath(new URL('..', import.meta.url)),
  };
}

/** The bin `winnode`. */
export async function main(version: string = manifest.version): Promise<void> {
  const program = programAt(version);
  const argv = process.argv.slice(2);
  if (argv[0] === helpRequest) return void process.stdout.write(JSON.stringify(await helpPages(program)));
  if (argv[0] !== completionRequest) return runTools(program, argv);

  const [, current = ':', ...words] = argv;
  const commands = program.tools.flatMap((tool) => tool.commands);
  for (const word of complete(commands, words, current.slice(1))) process.stdout.write(`${word}\n`);
}

/** The root package's bin `winnode-NAME`. */
export async function runCommand(name: string): Promise<void> {
  const program = programAt(manifest.version);
  if (!program.tools.some(({ commands }) => commands.some((command) => command.name.split(' ')[0] === name)))
    throw new Error(`No tool has the command ${name}.`);
  await runTools(program, [name, ...process.argv.slice(2)], (help) =>
    help.replaceAll(`winnode ${name}`, `winnode-${name}`),
  );
}
