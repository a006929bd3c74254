import { formatBytes, formatDuration } from '@winnode/core';
import coerce from 'semver/functions/coerce.js';
import satisfies from 'semver/functions/satisfies.js';
import { error, ok, warning, type Check } from './check.js';

const gibibyte = 1024 ** 3;
const builds = { server2019: 17763, server2022: 20348, server2025: 26100 };
const kubeletsThatRunWmic = '<1.28.13 || 1.29.0 - 1.29.7 || 1.30.0 - 1.30.3';
const spareBytes = 512 * 1024 ** 2;
const roomForImagesBytes = 10 * gibibyte;
// The cluster dates a certificate five minutes back, so a clock further behind finds it not yet valid.
const skewLimitMs = 300_000;
const skewWarningMs = 60_000;

export const machineChecks: readonly Check[] = [
  {
    name: 'windows-version',
    summary: 'The host runs 64-bit Windows Server 2019, 2022 or 2025',
    run({ facts, host, kubeletVersion }) {
      if (!facts) return undefined;
      const { name, build } = facts.os;
      const found = `${name}, build ${build}, on ${facts.architecture}`;
      const fix = 'Use Windows Server 2019, 2022 or 2025 on amd64.';
      if (
        build < builds.server2019 ||
        /^Windows 1[01]\b/.test(name) ||
        !/^(amd64|x64)$/i.test(facts.architecture)
      ) {
        return error(`${found} cannot be a Kubernetes node.`, fix);
      }
      if (
        build >= builds.server2025 &&
        !host?.machine?.hasWmic &&
        kubeletVersion &&
        satisfies(coerce(kubeletVersion) ?? '', kubeletsThatRunWmic)
      ) {
        return error(
          `${found} has no wmic, without which kubelet ${kubeletVersion} does not start.`,
          'Use kubelet 1.28.13, 1.29.8, 1.30.4 or a later one, or Windows Server 2022.',
        );
      }
      return Object.values(builds).includes(build)
        ? ok(`${found}.`)
        : warning(`${found} is no release that winnode knows.`, fix);
    },
  },
  {
    name: 'administrator',
    summary: 'The login user is an administrator',
    run: ({ facts }) =>
      facts &&
      (facts.administrator
        ? ok(`${facts.user} is an administrator.`)
        : error(
            `${facts.user} is not an administrator.`,
            'Log in as a member of the local Administrators group.',
          )),
  },
  {
    name: 'language-mode',
    summary: 'PowerShell runs in Full Language Mode',
    run({ facts, languageMode = facts && 'FullLanguage' }) {
      if (languageMode === undefined) return undefined;
      if (languageMode === 'FullLanguage') return ok('PowerShell runs in Full Language Mode.');
      return error(
        `PowerShell runs in ${languageMode} mode, which blocks the .NET calls that winnode needs.`,
        'Exempt the login user from the AppLocker or App Control policy, or remove __PSLockdownPolicy.',
      );
    },
  },
  {
    name: 'execution-policy',
    summary: "Group Policy lets the node's scheduled tasks run their scripts",
    run({ host, runsScriptFiles }) {
      if (!host?.machine) return undefined;
      const { executionPolicy = '' } = host.machine;
      if (!['Restricted', 'AllSigned'].includes(executionPolicy))
        return ok('PowerShell may run script files.');
      const found = `Group Policy sets PowerShell's execution policy to ${executionPolicy}`;
      const fix = 'Set the policy "Turn on Script Execution" to allow local scripts on this host.';
      if (!runsScriptFiles)
        return warning(
          `${found}, so logs will not be rotated, and \`winnode maintain --run\` cannot work.`,
          fix,
        );
      return error(`${found}, so the task that restores the pod network after a reboot could not run.`, fix);
    },
  },
  {
    name: 'disk',
    summary: 'The system drive has room for the payload and for images',
    run({ facts, bytesNeeded = 0 }) {
      if (!facts) return undefined;
      const free = `The system drive has ${formatBytes(facts.freeBytes)} free`;
      const fix = 'Free some space or enlarge the disk.';
      const needed = bytesNeeded + spareBytes;
      if (facts.freeBytes < needed) return error(`${free}, and ${formatBytes(needed)} is needed.`, fix);
      if (facts.freeBytes < bytesNeeded + roomForImagesBytes)
        return warning(`${free}, which is little for Windows images.`, fix);
      return ok(`${free}.`);
    },
  },
  {
    name: 'clock-skew',
    summary: "The host's clock is close to this machine's",
    run({ facts }) {
      if (!facts) return undefined;
      const skewMs = facts.clockSkewMs;
      if (Math.abs(skewMs) < skewWarningMs) return ok('The clocks agree to within a minute.');
      const found = `The host's clock is ${formatDuration(Math.abs(skewMs))} ${skewMs < 0 ? 'behind' : 'ahead of'} this machine's`;
      const fix = 'Correct the one that is wrong. On the host, run `w32tm /resync` and check the time zone.';
      return Math.abs(skewMs) >= skewLimitMs
        ? error(`${found}, so certificates may seem expired or not yet valid.`, fix)
        : warning(`${found}.`, fix);
    },
  },
  {
    name: 'sshd-start-type',
    summary: 'sshd starts again after a reboot',
    run({ sshdStartType }) {
      if (sshdStartType === undefined) return undefined;
      if (sshdStartType === 'auto') return ok('sshd starts with Windows.');
      if (sshdStartType === 'absent') {
        return warning(
          'The host has no service named sshd.',
          'Make sure that its SSH server starts with Windows.',
        );
      }
      return warning(
        'sshd does not start with Windows. winnode changes that before it reboots the host.',
        'To change it now, run `Set-Service sshd -StartupType Automatic`.',
      );
    },
  },
  {
    name: 'pending-reboot',
    summary: 'Windows is not waiting for a reboot',
    run({ rebootPending }) {
      if (rebootPending === undefined) return undefined;
      if (!rebootPending) return ok('No reboot is pending.');
      return warning(
        'Windows is waiting for a reboot. bootstrap reboots only if a feature or the host name needs it.',
        'To be done with it, run `winnode reboot`, or `winnode maintain` on a node that has joined.',
      );
    },
  },
  {
    name: 'static-address',
    summary: 'The host keeps its address when the pod network is made',
    run({ facts, host }) {
      if (!facts || !host?.machine) return undefined;
      const { staticAddresses, keepsStaticAddress } = host.machine;
      const address = staticAddresses.find((each) => each === facts.primaryAddress);
      if (!address || keepsStaticAddress || facts.os.build === builds.server2022)
        return ok('The address should outlast the making of the pod network.');
      return warning(
        `The host may lose its static address ${address}, and SSH with it, when the pod network is made.`,
        'Install Containers with `winnode feature`. Then run `reg add HKLM\\SYSTEM\\CurrentControlSet\\Services\\hns\\State ' +
          '/v DeviceLessNicDisabled /t REG_DWORD /d 1 /f` on the host, and reboot it.',
      );
    },
  },
  {
    name: 'defender',
    summary: 'Says whether Microsoft Defender runs',
    run: ({ host }) =>
      host?.machine &&
      ok(
        host.machine.defenderRuns
          ? 'Microsoft Defender runs. If image pulls are slow, try the setting excludeFromDefender.'
          : 'Microsoft Defender does not run.',
      ),
  },
];
