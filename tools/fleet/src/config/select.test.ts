import { expect, test } from '@jest/globals';
import { selectHosts } from './select.js';

const hosts = [
  { target: 'Administrator@10.0.0.1', nodeName: 'win-a', group: 'gpu', ssh: { jump: 'bastion' } },
  { target: 'vm2.example.com', hostname: 'WIN-B', groups: ['gpu', 'edge'] },
  { target: 'core@10.0.0.3', alias: 'edge' },
];
const [a, b, c] = hosts.map(({ target }) => target);

function select(selection, listed = hosts) {
  const warnings = [];
  const chosen = selectHosts(listed, selection, { logger: { warn: (line) => warnings.push(line) } });
  return { targets: chosen.map(({ target }) => target), warnings };
}

test.each([
  ['nothing, which is all', {}, [a, b, c]],
  ['a target', { names: [c] }, [c]],
  ['a target without its user, in any case', { names: ['10.0.0.1', 'VM2.example.com'] }, [a, b]],
  ['a node name', { names: ['win-a'] }, [a]],
  ["a computer's name", { names: ['win-b'] }, [b]],
  ['a group', { names: ['gpu'] }, [a, b]],
  ['a host before a group of the same name', { names: ['edge'] }, [c]],
  ['that group', { groups: ['edge'] }, [b]],
  ['another user', { names: ['CORP\\me@win-a'] }, ['CORP\\me@10.0.0.1']],
  ['each once, in the order asked for', { names: ['win-b', 'gpu', b], groups: ['gpu'] }, [b, a]],
])('hosts are chosen by %s', (_how, selection, targets) => {
  expect(select(selection)).toEqual({ targets, warnings: [] });
});

test('a chosen host keeps its settings', () => {
  expect(selectHosts(hosts, { names: ['me@win-a'] })).toEqual([{ ...hosts[0], target: 'me@10.0.0.1' }]);
});

test('a name that matches nothing is a plain target, with a warning only if hosts are listed', () => {
  expect(select({ names: ['me@wn-a'] })).toEqual({
    targets: ['me@wn-a'],
    warnings: [expect.stringMatching(/^"wn-a" is none of .* Did you mean "win-a"\?$/)],
  });
  expect(select({ names: ['vm'] }, [])).toEqual({ targets: ['vm'], warnings: [] });
});

test('one host under two users is refused, as only one can log in', () => {
  expect(() => select({ names: ['me@win-a', 'you@10.0.0.1'] })).toThrow(
    'me@10.0.0.1 and you@10.0.0.1 are the same host.',
  );
});

test('an unknown group is refused, with the nearest', () => {
  expect(() => select({ groups: ['gpus'] })).toThrow(
    expect.objectContaining({ code: 'BAD_INPUT', hint: 'Did you mean "gpu"?' }),
  );
});
