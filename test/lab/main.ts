// npm run lab
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { cnis } from './cluster/index.js';
import { allFaults, checkCni, MAX_HOSTS, startLab, type LabOptions } from './index.js';
import { checkWineFault } from './wine/index.js';

const help = `Usage: npm run lab -- --dir DIR [--hosts 1] [--cluster kubeadm|openshift|none] [--shell cmd|powershell]
                      [--cni ready|calico|flannel|none] [--rtt MS] [--mbit N]
                      [--timings fast|field] [--os linux|wine] [--fault NAME]...

Runs stand-in Windows hosts and a real Kubernetes control plane on loopback, until SIGINT or SIGTERM.
When it is ready it writes DIR/lab.json. All hosts share one link of --mbit. See docs/lab.md.

Faults:
${allFaults.map(({ name, summary }) => `  ${name.padEnd(25)}${summary}`).join('\n')}`;

function choice<const T extends string>(flag: string, value: string | undefined, choices: readonly T[]): T {
  const chosen = choices.find((name) => name === (value ?? choices[0]));
  if (!chosen) throw new Error(`--${flag} must be one of ${choices.join(', ')}, not "${value}".`);
  return chosen;
}

function number(
  flag: string,
  value: string | undefined,
  wanted: string,
  valid: (given: number) => boolean,
): number | undefined {
  if (value === undefined) return undefined;
  if (!/^\d+(\.\d+)?$/.test(value) || !valid(Number(value)))
    throw new Error(`--${flag} must be ${wanted}, not "${value}".`);
  return Number(value);
}

function readOptions(): LabOptions | undefined {
  const text = { type: 'string' } as const;
  const { values } = parseArgs({
    options: {
      dir: text,
      hosts: text,
      cluster: text,
      cni: text,
      shell: text,
      os: text,
      rtt: text,
      mbit: text,
      timings: text,
      fault: { ...text, multiple: true },
      help: { type: 'boolean', short: 'h' },
    },
  });
  if (values.help) return undefined;
  if (!values.dir) throw new Error('--dir is required.');
  const unknown = values.fault?.find((name) => !allFaults.some((fault) => fault.name === name));
  if (unknown !== undefined) throw new Error(`There is no fault named "${unknown}".`);
  if (values.os === 'wine') values.fault?.forEach(checkWineFault);
  const cluster = choice('cluster', values.cluster, ['kubeadm', 'openshift', 'none']);
  const cni = values.cni === undefined ? undefined : choice('cni', values.cni, cnis);
  checkCni({ cluster, cni });
  return {
    // npm runs scripts in the package's root, and keeps the user's folder in INIT_CWD.
    dir: resolve(process.env.INIT_CWD ?? '', values.dir),
    hosts: number(
      'hosts',
      values.hosts,
      `a whole number up to ${MAX_HOSTS}`,
      (count) => Number.isInteger(count) && count <= MAX_HOSTS,
    ),
    cluster,
    cni,
    shell: choice('shell', values.shell, ['cmd', 'powershell']),
    os: choice('os', values.os, ['linux', 'wine']),
    timings: choice('timings', values.timings, ['fast', 'field']),
    rtt: number('rtt', values.rtt, 'a number of milliseconds', Number.isFinite),
    mbit: number('mbit', values.mbit, 'a number above 0', (rate) => rate > 0),
    faults: values.fault,
  };
}

async function main(): Promise<number> {
  let options: LabOptions | undefined;
  try {
    options = readOptions();
  } catch (error) {
    console.error(`${(error as Error).message} Try: npm run lab -- --help`);
    return 2;
  }
  if (!options) {
    console.log(help);
    return 0;
  }
  // Listening first, so that a signal during start-up also ends in a clean stop.
  const stopping = new Promise((stop) =>
    ['SIGINT', 'SIGTERM', 'SIGHUP'].forEach((signal) => process.on(signal, stop)),
  );
  const lab = await startLab(options);
  for (const { nodeName, target } of lab.hosts) console.error(`${nodeName}  ${target}`);
  console.error(`The lab is ready: ${join(lab.dir, 'lab.json')}. Stop it with Ctrl-C.`);
  const keepAlive = setInterval(() => undefined, 3_600_000);
  await stopping;
  clearInterval(keepAlive);
  await lab.stop();
  return 0;
}

process.exit(await main());
