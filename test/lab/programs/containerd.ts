import { win32 } from 'node:path';
import { parse } from 'smol-toml';
import type { Json } from '../cluster/api-client.js';
import type { MachineView, ProgramProcess, StandInProgram } from '../contract.js';
import { Flags } from './flags.js';
import { Drive, messageOf, pause, untilStopped, variable } from './runtime.js';

/** What a client learns over containerd's pipe. */
export interface ContainerRuntime {
  version: string;
  cniConfDir: string;
  cniBinDirs: string[];
  sandboxImage: string;
  /** The runtimes that a RuntimeClass may name. */
  handlers: string[];
  servesCri: boolean;
  /** Until it has found its pods and images again, CRI refuses every call. */
  recovering?: boolean;
}

export const defaultPipe = '\\\\.\\pipe\\containerd-containerd';
const home = 'C:\\Program Files\\containerd';
const slowRecoveryMs = 3000;
const shim = 'containerd-shim-runhcs-v1.exe';

/** `npipe:////./pipe/x`, `npipe://./pipe/x` and `\\.\pipe\x` are one pipe. */
const pipeKey = (address: string): string =>
  address
    .replaceAll('\\', '/')
    .replace(/^(npipe:)?\/+/, '')
    .toLowerCase();

export function runtimeAt(machine: MachineView, address: string): ContainerRuntime | undefined {
  return machine.volatile.get(pipeKey(address)) as ContainerRuntime | undefined;
}

function readConfig(drive: Drive, path: string | undefined, version: string): Json {
  const file = path ?? `${home}\\config.toml`;
  if (!path && !drive.isFile(file)) return { version: 2 };
  const text = drive.read(file);
  let config: Json;
  try {
    config = parse(text);
  } catch (error) {
    throw new Error(`failed to load TOML: ${file}: ${messageOf(error).split('\n')[0]}`, { cause: error });
  }
  const newest = version.replace(/^v/, '').startsWith('1.') ? 2 : 3;
  if (config.version > newest) {
    throw new Error(
      `expected containerd config version equal to or less than \`${newest}\`, got \`${config.version}\``,
    );
  }
  const shortName = Object.keys(config.plugins ?? {}).find((name) => name.split('.').length < 4);
  if (config.version >= 2 && shortName) {
    throw new Error(`invalid plugin key URI "${shortName}" expect io.containerd.x.vx`);
  }
  return config;
}

/** In 1.x a table of runtimes replaces the built-in ones, and later it adds to them. */
function runtimeHandlers(configured: object | undefined, version: string): string[] {
  const builtIn =
    configured && /^v?1\./.test(version) ? [] : ['runhcs-wcow-process', 'runhcs-wcow-hypervisor'];
  return [...builtIn, ...Object.keys(configured ?? {})];
}

/** Each config version keeps these settings under its own plugin names, and ignores the others'. */
function describeRuntime(config: Json, version: string): ContainerRuntime {
  const plugins = config.plugins ?? {};
  const criName = { 2: 'io.containerd.grpc.v1.cri', 3: 'io.containerd.cri.v1.runtime' }[
    config.version as 2 | 3
  ];
  const cri = plugins[criName ?? 'cri'] ?? {};
  const sandboxImage =
    config.version === 3 ? plugins['io.containerd.cri.v1.images']?.pinned_images?.sandbox : cri.sandbox_image;
  return {
    version: version.replace(/^v/, ''),
    cniConfDir: cri.cni?.conf_dir ?? `${home}\\cni\\conf`,
    cniBinDirs: cri.cni?.bin_dirs ?? [cri.cni?.bin_dir || `${home}\\cni\\bin`],
    sandboxImage: sandboxImage ?? 'registry.k8s.io/pause:3.8',
    handlers: runtimeHandlers(cri.containerd?.runtimes, version),
    servesCri: !config.disabled_plugins?.some((name: string) => /(^|\.)cri($|\.)/.test(name)),
  };
}

function requireShim(process: ProgramProcess, drive: Drive): void {
  const folders = [
    win32.dirname(process.exe),
    ...(variable(process, 'PATH') ?? '').split(';').filter(Boolean),
  ];
  if (folders.some((folder) => drive.holdsProgram(win32.join(folder, shim)))) return;
  throw new Error(`runtime "io.containerd.runhcs.v1" binary not installed "${shim}": file does not exist`);
}

export const containerd: StandInProgram = async (process) => {
  const { machine, version } = process;
  const drive = new Drive(machine);
  let write = (text: string): void => process.stderr(text);
  const log = (level: string, message: string, fields = ''): void =>
    write(`time="${new Date().toISOString()}" level=${level} msg=${JSON.stringify(message)}${fields}\n`);
  try {
    const flags = new Flags(process.args, {
      style: 'flag',
      values: 'config c log-level l address a root state service-name log-file',
      switches: 'run-service version v',
    });
    if (flags.isOn('version') || flags.isOn('v')) {
      process.stdout(`containerd github.com/containerd/containerd v${version.replace(/^v/, '')}\n`);
      return 0;
    }
    if (flags.rest.length > 0) throw new Error(`No help topic for '${flags.rest[0]}'`);
    flags.expect('log-level', /^(trace|debug|info|warn|warning|error|fatal|panic)$/);
    // The log file is opened only after the config is read, so a service with a bad config leaves no word.
    const config = readConfig(drive, flags.get('config') ?? flags.get('c'), version);
    drive.makeFolder(flags.get('root') ?? config.root ?? 'C:\\ProgramData\\containerd\\root');
    drive.makeFolder(flags.get('state') ?? config.state ?? 'C:\\ProgramData\\containerd\\state');
    const logFile = flags.get('log-file');
    if (flags.isOn('run-service') && logFile) write = drive.openLog(logFile, process.signal);

    log('info', 'starting containerd', ` version=${version}`);
    if (!machine.hasFeature('Containers')) {
      throw new Error('failed to load vmcompute.dll, ensure that the Containers feature is installed');
    }
    requireShim(process, drive);
    const address = flags.get('address') ?? flags.get('a') ?? config.grpc?.address ?? defaultPipe;
    if (runtimeAt(machine, address)) {
      throw new Error(`failed to get listener for main endpoint: open ${address}: Access is denied.`);
    }
    const runtime = describeRuntime(config, version);
    drive.makeFolder(runtime.cniConfDir);
    if (flags.isOn('run-service')) process.reportRunning();
    machine.volatile.set(pipeKey(address), runtime);
    runtime.recovering = machine.hasFault('slow-containerd');
    if (runtime.recovering) await pause(slowRecoveryMs, process.signal);
    runtime.recovering = false;
    if (!process.signal.aborted) log('info', 'containerd successfully booted in 0.1s');
    await untilStopped(process.signal);
    if (runtimeAt(machine, address) === runtime) machine.volatile.delete(pipeKey(address));
    return 0;
  } catch (error) {
    log('fatal', `containerd: ${messageOf(error)}`);
    return 1;
  }
};
