import { expect, test } from '@jest/globals';
import { complete } from './completion.js';
import { loadTools } from './index.js';

const commands = (await loadTools()).flatMap((tool) => tool.commands);

test.each([
  ['winnode re', ['reset', 'reboot', 'render']],
  ['winnode se', ['service']],
  ['winnode -v service st', ['status', 'start', 'stop']],
  ['winnode payload ', ['fetch', 'lock', 'verify']],
  ['winnode bootstrap vm --node-', ['--node-name', '--node-ip', '--node-api-server']],
  ['winnode bootstrap --dry-run --js', ['--json']],
  ['winnode status --dry', []],
  ['winnode connect vm --host-key-policy ', ['strict', 'accept-new', 'off']],
  ['winnode connect vm --host-key-policy = s', ['strict']],
  ['winnode connect vm -i ', []],
  ['winnode exec vm -- -', []],
  ['winnode completion p', ['powershell']],
  ['winnode he', ['help']],
  ['winnode help service en', ['ensure']],
  ['winnode help reset ', []],
  ['winnode ver', ['version']],
  ['winnode status --log-format ', ['text', 'json']],
  ['winnode nonsense ', []],
  ['/opt/winnode-tools/winnode-node un', ['uncordon']],
  ['C:\\npm\\winnode-reset.cmd --y', ['--yes']],
])('"%s" completes to %j', (line, expected) => {
  const words = line.split(' ');
  expect(complete(commands, words.slice(0, -1), words.at(-1))).toEqual(expected);
});
