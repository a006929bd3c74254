// Services that a node can do without. Each checks how it was started and then only stays alive.
import { win32 } from 'node:path';
import { createSecureContext } from 'node:tls';
import type { ProgramProcess, StandInProgram } from '../contract.js';
import { Flags, type FlagRules } from './flags.js';
import { Drive, klog, messageOf, untilStopped } from './runtime.js';

interface IdleService extends FlagRules {
  logFile(flags: Flags): string | undefined;
  /** It is Running before it has read a flag. */
  runsAtOnce?: boolean;
  outlivesStop?: boolean;
  check?(flags: Flags, drive: Drive, process: ProgramProcess): void;
}

function idleService(service: IdleService): StandInProgram {
  return async (process) => {
    const drive = new Drive(process.machine);
    let write = (text: string): void => process.stderr(text);
    if (service.runsAtOnce) process.reportRunning();
    try {
      const flags = new Flags(process.args, service);
      const logFile = service.logFile(flags);
      if (logFile) write = drive.openLog(logFile, process.signal);
      service.check?.(flags, drive, process);
      klog(write, 'main.go:60')(`Starting ${win32.basename(process.exe, '.exe')} ${process.version}`);
      if (service.outlivesStop) process.outliveStop?.();
      if (flags.isOn('windows-service')) process.reportRunning();
    } catch (error) {
      klog(write, 'main.go:60')(messageOf(error), 'E');
      return 1;
    }
    await untilStopped(process.signal);
    return 0;
  };
}

const collectors = `[defaults] cache container cpu cpu_info diskdrive logical_disk memory net os pagefile
  physical_disk process service system tcp textfile time udp`.split(/\s+/);

export const windowsExporter = idleService({
  style: 'pflag',
  values:
    'collectors.enabled config.file web.config.file web.listen-address telemetry.path log.level log.file log.format',
  switches: '',
  logFile: (flags) =>
    /^(eventlog|stdout|stderr)$/.test(flags.get('log.file') ?? '') ? undefined : flags.get('log.file'),
  // It asks Windows whether it is a service, and so has no flag for that.
  runsAtOnce: true,
  check(flags, drive) {
    const unknown = flags.list('collectors.enabled').find((name) => !collectors.includes(name));
    if (unknown) throw new Error(`couldn't enable collectors: unknown collector ${unknown}`);
    const path = flags.get('web.config.file');
    const tls = path && drive.readObject(path).tls_server_config;
    if (!tls) return;
    const read = (file = ''): string => drive.read(win32.resolve(win32.dirname(path), file));
    createSecureContext({ cert: read(tls.cert_file), key: read(tls.key_file) });
  },
});

export const csiProxy = idleService({
  style: 'flag',
  values: 'log_file log_file_max_size log_dir kubelet-path working-dir metrics-bind-address v',
  switches: 'windows-service logtostderr alsologtostderr require-privacy',
  logFile: (flags) =>
    flags.has('logtostderr') && !flags.isOn('logtostderr') ? flags.get('log_file') : undefined,
  // Its handler returns on a stop, and nothing tells its servers.
  outlivesStop: true,
});

/** No real program: a well-behaved service, for tests of the service manager and the service tool. */
export const plainService = idleService({
  style: 'flag',
  values: 'v',
  switches: 'windows-service',
  logFile: () => undefined,
});
