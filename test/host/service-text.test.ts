import { expect, test } from '@jest/globals';
import { connect } from '@winnode/connect';
import { ensureServices } from '@winnode/service';
import fc from 'fast-check';
import { writeFileSync } from 'node:fs';
import { startLab } from '../lab/index.js';
import { makeExe } from '../lab/programs/index.js';
import { splitArguments } from '../lab/windows/command-line.js';

const pieces = [
  ...' \t\n"\'`\\$%&^[];|<>()=,#\u2018\u2019\u201c\u201d\u00e9\u4e2d\u200b\u{1f600}a',
  '%PATH%',
  '%SystemRoot%',
  '$env:PATH',
  '\\"',
  'start=',
];
const text = fc.array(fc.constantFrom(...pieces), { maxLength: 8 }).map((parts) => parts.join(''));
const texts = fc.array(text, { minLength: 20, maxLength: 20 });
const exe = "C:\\it's 100% [a] $b;.exe";

test.each(['cmd', 'powershell'])(
  'arguments, variables and descriptions stay text under %s',
  async (shell) => {
    const lab = await startLab({ shell });
    const [vm] = lab.hosts;
    const host = await connect(vm.target, { ...vm.login, sshConfig: 'none', agent: false });
    try {
      writeFileSync(vm.localPath(exe), makeExe('plain-service', 'v1'));
      const definitions = fc
        .sample(fc.tuple(texts, texts, text), { seed: shell.length, numRuns: 3 })
        .map(([args, values, description], number) => ({
          name: `text $${number}`,
          exe,
          args: ['--windows-service', '--', ...args],
          env: Object.fromEntries(values.map((value, index) => [`V${index}`, value])),
          description,
        }));
      await ensureServices(host, definitions, { stableMs: 0 });

      for (const { name, args, env, description } of definitions) {
        const service = vm.services.get(name);
        const process = vm.machine.processes.get(service.pid);
        expect([process.exe, ...splitArguments(process.line)]).toEqual([exe, ...args]);
        expect(service.environment).toEqual(Object.entries(env).map((entry) => entry.join('=')));
        expect(service.description).toBe(description);
      }
      expect((await ensureServices(host, definitions)).changed).toBe(false);
    } finally {
      await host.close();
      await lab.stop();
    }
  },
);
