// The stand-in kubelet. It fails in the real one's order: flags and config before the service runs, the rest after.
import { X509Certificate } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { win32 } from 'node:path';
import type { Json } from '../../cluster/api-client.js';
import { wireAt } from '../../cluster/pod-network/wire.js';
import type { ProgramProcess } from '../../contract.js';
import { runtimeAt } from '../containerd.js';
import { connect } from '../credentials.js';
import type { Breakage } from '../exe.js';
import type { Flags } from '../flags.js';
import { Drive, klog, messageOf, pause, persist, untilStopped } from '../runtime.js';
import { parseKubeletFlags } from './command-line.js';
import type { Kubelet, StartedKubelet } from './context.js';
import { bootstrap, keepServingCertificate, loadCredentials, renewClientCertificate } from './identity.js';
import { addresses, registerNode, reportStatus } from './node-status.js';
import { Pods } from './pods.js';
import { readSettings } from './settings.js';

function checkClientCa({ drive, settings: { clientCaFile } }: StartedKubelet): void {
  try {
    if (clientCaFile) new X509Certificate(drive.read(clientCaFile));
  } catch (error) {
    throw new Error(`unable to load client CA file ${clientCaFile}: ${messageOf(error)}`, { cause: error });
  }
}

function checkRuntime({ process, settings: { runtimeEndpoint } }: StartedKubelet): void {
  const runtime = runtimeEndpoint.startsWith('npipe:')
    ? runtimeAt(process.machine, runtimeEndpoint)
    : undefined;
  if (runtime?.servesCri && !runtime.recovering) return;
  const refusal = runtime?.servesCri
    ? 'server is not initialized yet'
    : 'unknown service runtime.v1.RuntimeService';
  const cause = runtime ? refusal : 'The system cannot find the file specified.';
  throw new Error(`validate CRI v1 runtime API for endpoint "${runtimeEndpoint}": ${cause}`);
}

function checkCredentialProviders(drive: Drive, flags: Flags): void {
  const config = flags.get('image-credential-provider-config');
  for (const { name } of config ? (drive.readObject(config).providers as Json[]) : []) {
    const path = win32.join(flags.get('image-credential-provider-bin-dir') ?? '', name);
    if (!drive.isFile(path) && !drive.isFile(`${path}.exe`)) {
      throw new Error(`plugin binary executable ${path} did not exist`);
    }
  }
}

/** Before the patches of August 2024, it asks wmic for the machine's UUID. */
function checkWmic({ process: { machine, version }, drive }: StartedKubelet): void {
  const [minor = 0, patch = 0] = version.split(/[.+-]/).slice(1).map(Number);
  const runsWmic = minor < 31 && patch < ({ 28: 13, 29: 8, 30: 4 }[minor] ?? Infinity);
  if (runsWmic && machine.build >= 26100 && !drive.isFile('wbem\\WMIC.exe'))
    throw new Error('failed to create kubelet: exec: "wmic": executable file not found in %PATH%');
}

async function serve(started: StartedKubelet): Promise<void> {
  const { process, settings, log } = started;
  checkClientCa(started);
  if (!settings.kubeconfig) {
    log('"Standalone mode, no API client"');
    return untilStopped(process.signal);
  }
  const credentials = loadCredentials(started);
  checkRuntime(started);
  checkWmic(started);
  // The real one runs every FlexVolume driver that it finds there.
  started.drive.makeFolder(settings.volumePluginDir);
  log('"Started kubelet"');
  const access = credentials.isBootstrap ? await bootstrap(started, credentials.access) : credentials.access;

  const api = connect(process, access);
  let kubelet: Kubelet | undefined;
  try {
    const { groups } = await persist('Unable to contact the API server', log, process.signal, () =>
      api.call('GET', '/apis'),
    );
    const isOpenShift = groups.some((group: Json) => group.name === 'config.openshift.io');
    kubelet = { ...started, api, isOpenShift, wire: wireAt(access.server) };
    if (settings.registerNode) await registerNode(kubelet);
    const pods = new Pods(kubelet);
    const altNames = addresses(kubelet).map(({ address }) => address);
    await Promise.all([
      reportStatus(kubelet, () => pods.syncAll()),
      pods.follow(),
      pods.followNetwork(),
      renewClientCertificate(kubelet, access),
      altNames.length > 0 && keepServingCertificate(kubelet, altNames),
    ]);
  } finally {
    (kubelet?.api ?? api).close();
  }
}

export async function runKubelet(parent: ProgramProcess, broken: Breakage | undefined): Promise<number> {
  // Its loops must end when one of them fails, as they would with a real process.
  const exiting = new AbortController();
  const exit = (): void => exiting.abort();
  void untilStopped(parent.signal).then(exit);
  setMaxListeners(0, exiting.signal);
  const process: ProgramProcess = Object.create(parent, { signal: { value: exiting.signal } });
  const log = klog((text) => parent.stderr(text), 'server.go:530');
  try {
    const flags = parseKubeletFlags(process.args, process.version);
    if (flags.isOn('version')) {
      parent.stdout(`Kubernetes ${process.version}\n`);
      return 0;
    }
    const drive = new Drive(process.machine);
    const settings = readSettings(process, flags);
    log(`"Kubelet version" kubeletVersion="${process.version}"`);
    if (flags.isOn('windows-service')) parent.reportRunning();
    if (broken === 'dies' || process.machine.hasFault('kubelet-dies')) {
      await pause(300, process.signal);
      parent.stderr('panic: runtime error: invalid memory address or nil pointer dereference\n');
      return 2;
    }
    checkCredentialProviders(drive, flags);
    await serve({ process, settings, drive, log, broken });
    return 0;
  } catch (error) {
    if (parent.signal.aborted) return 0;
    log(`"command failed" err=${JSON.stringify(`failed to run Kubelet: ${messageOf(error)}`)}`, 'E');
    return 1;
  } finally {
    exit();
  }
}
