import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { writeFileSync } from 'node:fs';
import { waitFor } from '../cluster/index.js';
import { startLab, type Lab, type LabHost } from '../index.js';
import { makeExe } from '../programs/index.js';
import { keys } from '../windows/registry.js';
import { encoded, lines, ssh } from './clients.js';

let lab: Lab;
let host: LabHost;

beforeAll(async () => {
  lab = await startLab({
    timings: {
      powershellStart: 0,
      featureInstall: 0,
      rebootAnswering: 3000,
      rebootDown: 50,
      servicePending: 50,
    },
  });
  [host] = lab.hosts;
});
afterAll(() => lab.stop());
beforeEach(async () => {
  for (const name of host.machine.faults.active) host.setFault(name, false);
  await host.rebuild();
});

const sc = async (...args) => (await host.services.sc(...args)).exitCode;
const reaches = (name, state) =>
  waitFor(`${name} to be ${state}`, () => host.services.get(name)?.state === state);

async function createService(name, ...options) {
  writeFileSync(host.localPath(`C:\\${name}.exe`), makeExe('plain-service', 'v1'));
  expect(await sc('create', name, 'binPath=', `C:\\${name}.exe -windows-service`, ...options)).toBe(0);
}

async function runService(name, ...options) {
  await createService(name, ...options);
  expect(await sc('start', name)).toBe(0);
  await reaches(name, 'Running');
}

describe('files', () => {
  test('a running exe can be renamed, but neither overwritten nor deleted', async () => {
    await runService('app');
    const script = `
      Get-Code { [IO.File]::WriteAllText('C:\\APP.exe', 'new') }
      Get-Code { Remove-Item C:\\app.exe }
      Get-Code { [IO.File]::Move('C:\\app.exe', 'C:\\old.exe') }
      Get-Code { [IO.File]::Delete('C:\\old.exe') }`;
    expect(await lines(host, script)).toEqual(['32', '5', '0', '5']);
  });

  test('a folder that holds an open file stays, and a full disk refuses writes', async () => {
    await lines(host, 'mkdir C:\\k');
    host.holdFile('C:\\k\\log');
    host.setFault('disk-full');
    const script =
      "Get-Code { Remove-Item C:\\k -Recurse }; Get-Code { [IO.File]::WriteAllBytes('C:\\big', [byte[]]::new(1MB)) }";
    expect(await lines(host, script)).toEqual(['32', '112']);
  });

  test('antivirus holds a new file, and lets go later', async () => {
    host.setFault('antivirus');
    const { drive } = host.machine;
    drive.open('C:\\new', 'Create', { read: false, write: true, share: 0 }).close();
    expect(() => drive.move('C:\\new', 'C:\\moved')).toThrow('used by another process');
    await lines(host, 'while (Get-Code { Move-Item C:\\new C:\\moved }) { Start-Sleep -Milliseconds 200 }');
    expect(drive.exists('C:\\moved')).toBe(true);
  });

  test('a junction is a reparse point, and what goes through it gets the ACL of where it leads', async () => {
    host.setFault('junction-install-folder');
    expect(
      await lines(
        host,
        "Set-Content C:\\k\\x 1; [IO.File]::GetAttributes('C:\\k').HasFlag([IO.FileAttributes]::ReparsePoint)",
      ),
    ).toEqual(['True']);
    expect(host.acls.ordinaryUserAccess('C:\\Users\\ordinary\\k\\x')).toEqual({ read: true, write: true });
  });
});

describe('ACLs', () => {
  const restrict = 'icacls.exe C:\\k /inheritance:r /grant:r "*S-1-5-18:(OI)(CI)F" "*S-1-5-32-544:(OI)(CI)F"';
  const access = (path) => host.acls.ordinaryUserAccess(path);

  test('a new folder is open to users, and a profile is not', async () => {
    await lines(host, 'mkdir C:\\k; Set-Content C:\\k\\a 1; Set-Content "$env:USERPROFILE\\a" 1');
    expect(['C:\\k', 'C:\\k\\a', 'C:\\Users\\Administrator\\a'].map(access)).toEqual([
      { read: true, write: true },
      { read: true, write: false },
      { read: false, write: false },
    ]);
  });

  test('a restriction reaches what is inside, but not a file that is moved in later', async () => {
    await lines(
      host,
      `mkdir C:\\k; Set-Content C:\\k\\a, C:\\b 1; ${restrict}; Copy-Item C:\\b C:\\k\\c; Move-Item C:\\b C:\\k`,
    );
    expect(host.acls.sddl('C:\\k')).toBe('O:BAG:SYD:PAI(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)');
    expect(['a', 'b', 'c'].map((name) => access(`C:\\k\\${name}`).read)).toEqual([false, true, false]);
  });

  test('whoever made a folder keeps control until both its entries and its owner are replaced', async () => {
    host.setFault('premade-install-folder');
    await lines(host, restrict);
    expect(access('C:\\k').write).toBe(true);
    const setAcl =
      "$acl = Get-Acl C:\\k; $acl.SetSecurityDescriptorSddlForm('D:P(A;OICI;FA;;;BA)', 'Access'); Set-Acl C:\\k $acl";
    await lines(host, setAcl);
    expect(access('C:\\k').write).toBe(true);
    await lines(host, 'takeown.exe /f C:\\k /a');
    expect(access('C:\\k')).toEqual({ read: false, write: false });
  });

  test('German Windows has no group named Administrators', async () => {
    const script = '$null = icacls.exe C:\\ProgramData /grant Administrators:F; exit $LASTEXITCODE';
    expect((await host.run(script)).exitCode).toBe(0);
    host.setFault('german');
    expect((await host.run(script)).exitCode).toBe(1332);
  });

  test('a user who is no administrator changes nothing', async () => {
    host.setFault('not-administrator');
    const attempts = [
      'Set-Content C:\\Windows\\x 1',
      'New-Item HKLM:\\SOFTWARE\\x',
      'Install-WindowsFeature Containers',
      'Restart-Computer',
    ];
    const script = `Test-Administrator; ${attempts.map((text) => `$null = ${text}; $?`).join(';')}; $null = sc.exe stop sshd; $LASTEXITCODE`;
    expect((await ssh(lab, host, encoded(script))).stdout).toBe(`${'False\r\n'.repeat(5)}5\r\n`);
  });
});

test('Constrained Language Mode blocks .NET and allows cmdlets', async () => {
  host.setFault('constrained-language');
  const { stdout, stderr } = await host.run(
    `"$($ExecutionContext.SessionState.LanguageMode)"; Test-Path C:\\; [IO.File]::Exists('C:\\x')`,
  );
  expect([stdout, stderr]).toEqual([
    'ConstrainedLanguage\r\nTrue\r\n',
    expect.stringContaining('language mode'),
  ]);
});

describe('services', () => {
  test.each([
    [['create', 'x', 'binPath=', 'C:\\x.exe', 'start= auto'], 1639],
    [['create', 'x', 'binPath=C:\\x.exe', 'start=auto'], 0],
    [['create', 'SSHD', 'binPath=', 'C:\\x.exe'], 1073],
    [['create', 'x', 'binPath=', 'C:\\x.exe', 'depend=', 'x'], 1059],
    [['create', 'x', 'binPath=', 'C:\\x.exe', 'displayname=', 'sshd'], 1078],
    [['failure', 'sshd', 'actions=', 'restart/10'], 1639],
    [['start', 'sshd'], 1056],
    [['stop', 'nosuch'], 1060],
  ])('sc.exe %j exits with %d', async (args, code) => {
    expect(await sc(...args)).toBe(code);
  });

  test('a start fails for the reason that Windows gives', async () => {
    await createService('app');
    writeFileSync(host.localPath('C:\\text.exe'), 'text');
    const codes = [];
    for (const config of [
      ['binPath=', 'C:\\missing.exe'],
      ['binPath=', 'C:\\text.exe'],
      ['binPath=', 'C:\\Windows\\System32\\hostname.exe'],
      ['depend=', 'nosuch'],
      ['start=', 'disabled'],
    ]) {
      await sc('config', 'app', ...config);
      codes.push(await sc('start', 'app'));
    }
    expect(codes).toEqual([2, 193, 1053, 1075, 1058]);
  });

  test("PowerShell loses a native argument's inner quotes, and a quoted command line keeps them", async () => {
    await lines(
      host,
      String.raw`
      sc.exe create lost binPath= '"C:\a b\x.exe" -v'
      Invoke-NativeProgram -FilePath C:\Windows\System32\sc.exe -Arguments 'create kept binPath= "\"C:\a b\x.exe\" -v"'`,
    );
    expect([host.services.get('lost'), host.services.get('kept')?.binaryPath]).toEqual([
      undefined,
      '"C:\\a b\\x.exe" -v',
    ]);
  });

  test('states are pending first, and dependencies start first and stop last', async () => {
    await createService('base');
    await createService('app', 'depend=', 'base');
    expect((await host.services.sc('start', 'app')).stdout).toContain('START_PENDING');
    expect([host.services.get('base').state, await sc('stop', 'base'), await sc('stop', 'app')]).toEqual([
      'Running',
      1051,
      1052,
    ]);
  });

  test('a crash runs the recovery actions, which the registry shows', async () => {
    await runService('app');
    await sc('failure', 'app', 'reset=', '600', 'actions=', 'restart/10//0');
    const script =
      "[BitConverter]::ToString((Get-ItemProperty HKLM:\\SYSTEM\\CurrentControlSet\\Services\\app).FailureActions) -replace '-'";
    expect(await lines(host, script)).toEqual([
      ['58020000', '0'.repeat(16), '02000000', '14000000', '010000000A000000', '0'.repeat(16)].join(''),
    ]);
    host.services.kill('app');
    await waitFor('a restart', () => host.services.get('app').starts === 2);
    await reaches('app', 'Running');
    host.services.kill('app');
    await reaches('app', 'Stopped');
    expect(host.services.get('app').exitCode).toBe(1067);
  });

  test('a deleted service stays marked until it has stopped', async () => {
    await runService('app');
    expect([
      await sc('delete', 'app'),
      await sc('create', 'app', 'binPath=', 'x'),
      await sc('stop', 'app'),
    ]).toEqual([0, 1072, 0]);
    await waitFor('its key to go', () => !host.registry.hasKey(`${keys.services}\\app`));
    expect(await sc('query', 'app')).toBe(1060);
  });

  test("a stopped service's process can go on holding its exe", async () => {
    host.setFault('lingering-process');
    await runService('app');
    await sc('stop', 'app');
    await host.machine.services.settled(host.services.get('app'));
    expect(() => host.machine.drive.deleteFile('C:\\app.exe')).toThrow('Access is denied');
  });
});

describe('reboots', () => {
  const bootId = () => host.registry.get(keys.prefetch, 'BootId');

  test('a feature and a new name need one, and only automatic services come back', async () => {
    await runService('automatic', 'start=', 'auto');
    await runService('manual');
    const script =
      'Rename-Computer other -WarningAction Ignore; (Install-WindowsFeature Containers -WarningAction Ignore).RestartNeeded | ConvertTo-Json';
    expect(await lines(host, script)).toEqual(['2']);
    expect([host.features.state('Containers'), host.machine.hostName, bootId()]).toEqual([
      'InstallPending',
      'WIN-LAB-1',
      1,
    ]);
    await host.reboot();
    expect([host.features.state('Containers'), host.machine.hostName, bootId()]).toEqual([
      'Installed',
      'other',
      2,
    ]);
    await reaches('automatic', 'Running');
    expect(host.services.get('manual')).toMatchObject({ state: 'Stopped', exitCode: 1077 });
  });

  test('the host goes on answering after the request, and then cuts a command short', async () => {
    const script =
      'Restart-Computer -Force; $null = shutdown.exe /r /t 0; [Console]::Out.WriteLine($LASTEXITCODE); Start-Sleep 100';
    expect(await ssh(lab, host, encoded(script))).toMatchObject({ code: 255, stdout: '1115\r\n' });
    await waitFor('the next boot', () => bootId() === 2 && host.services.get('sshd').state === 'Running');
    expect(
      host
        .entries()
        .slice(-2)
        .map(({ event }) => event),
    ).toEqual(['reboot', 'up']);
  });

  test('a Manual sshd does not come back', async () => {
    host.setFault('sshd-manual');
    await host.reboot();
    expect((await ssh(lab, host, 'ver')).stderr).toContain('Connection refused');
  });

  test('a feature can need a second reboot', async () => {
    host.setFault('second-reboot');
    host.features.set('Containers', 'InstallPending');
    await host.reboot();
    expect(host.features.state('Containers')).toBe('InstallPending');
    await host.reboot();
    expect(host.features.state('Containers')).toBe('Installed');
  });

  test('a scheduled shutdown blocks another until it is aborted', async () => {
    host.setFault('shutdown-scheduled');
    const codes = [];
    for (const line of ['/r /t 600', '/a', '/a', '/r /t 600'])
      codes.push((await host.machine.processes.run({ exe: 'shutdown', line })).exitCode);
    expect(codes).toEqual([1190, 0, 1116, 0]);
  });

  test.each([
    ['progress-access-denied', 'Containers', '0x5'],
    ['feature-install-fails', 'Containers', '0x800f0831'],
    ['install-needs-reboot', 'Containers', 'requires a restart'],
    ['pending-reboot', 'Hyper-V', 'virtualization'],
  ])('with %s, installing %s fails', async (fault, feature, message) => {
    host.setFault(fault);
    expect((await host.run(`Install-WindowsFeature ${feature}`)).stderr).toContain(message);
    expect(host.features.state(feature)).toBe('Available');
  });
});

test('a rebuilt host is another machine in the same state, and a snapshot shows each change', async () => {
  const [fresh, machineId] = [host.snapshot(), host.machine.machineId];
  await lines(
    host,
    'Set-Content C:\\x 1; New-NetFirewallRule -DisplayName x; sc.exe create x binPath= x; Install-WindowsFeature Containers',
  );
  const changed = host.snapshot();
  for (const part of ['files', 'acls', 'services', 'features', 'firewall', 'registry'])
    expect(changed[part]).not.toEqual(fresh[part]);
  await host.rebuild();
  expect(host.snapshot()).toEqual(fresh);
  expect(host.machine.machineId).not.toBe(machineId);
});
