import { beforeAll, describe, expect, test } from '@jest/globals';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseSources, type ParsedSource } from './parse.js';
import { findProblems } from './rules.js';

const root = fileURLToPath(new URL('../..', import.meta.url));

const scripts = ['powershell', 'payload'].flatMap((folder) =>
  readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' })
    .filter((file) => /\.psm?1$/i.test(file))
    .map((file) => ({ name: `${folder}/${file}`, text: readFileSync(join(root, folder, file), 'utf8') })),
);

const refused = [
  ['if ($a {', 'does not parse'],
  ["'caf\u00e9'", 'not ASCII'],
  ['# a \u2019 in a comment', 'not ASCII'],
  ['\uFEFF$a = 1', 'not ASCII'],
  ['$a = $b ? 1 : 2', 'ternary'],
  ['$a = $b ?? 1', 'lacks ??'],
  ['"inside $($b ?? 1) a string"', 'lacks ??'],
  ['$a ??= 1', 'lacks ??='],
  ['${a}?.Length', 'lacks ?.'],
  ['${a}?[0]', 'lacks ?[]'],
  ['Get-Item a && Get-Item b', 'lacks &&'],
  ['Get-Item a || Get-Item b', 'lacks ||'],
  ['Get-Item a &', 'trailing &'],
  ['$a\n| Out-String', 'starts with |'],
  ['function Test-A { end { } clean { } }', 'clean block'],
  ['$a = 1u', 'number literal'],
  ['$a = 0b101', 'number literal'],
  ['"`u{41}"', 'escapes'],
  ['"`e[0m"', 'escapes'],
  ["'a'..'f'", 'range of characters'],
  ["$a -replace 'x', { 1 }", 'script block'],
  ['[array]::Empty[string]()', 'type arguments'],
  ['#requires -Version 7', '#requires'],
  ['if ($IsWindows) { }', '$IsWindows'],
  ['$global:PSStyle', 'PSStyle'],
  ['$input', 'standard input'],
  ['Remove-Service a', 'add it to test/powershell/allowed-commands.ts'],
  ['sc query a', 'The command sc'],
  ['1 | ForEach-Object -Parallel { }', '-Parallel is not on the list'],
  ['ConvertFrom-Json -InputObject $a -AsHashtable', '-AsHashtable is not on the list'],
  ['ConvertTo-Json -InputObject $a -AsArray', '-AsArray is not on the list'],
  ['ConvertTo-Json @options', 'Splatting'],
  ['Get-Item -LiteralPath a -ErrorAction:Break', '-ErrorAction Break'],
  ['Join-Path a b c', '2 positional'],
  ['Set-Content -LiteralPath a -Encoding utf8NoBOM', '-Encoding utf8NoBOM'],
  ['[Text.Json.JsonSerializer]::Serialize($a)', 'add it to test/powershell/allowed-dotnet.ts'],
  ['New-Object IO.Compression.BrotliStream', 'BrotliStream'],
  ['function Test-B([semver[]]$Versions) { }', '[semver]'],
  ['[System.Convert]::ToHexString($a)', 'ToHexString/1'],
  ['[Security.Cryptography.SHA256]::HashData($a)', 'HashData/1'],
  ['[IO.File]::Move($a, $b, $true)', 'Move/3'],
  ['[IO.Path]::GetRelativePath($a, $b)', 'GetRelativePath/2'],
  ['$process.Kill($true)', 'Kill/1'],
  ["$text.Contains('a', 'Ordinal')", 'Contains/2'],
  ['$start.ArgumentList', 'ArgumentList'],
  ["$text.Split(', ')", 'each character'],
  ['function Test-C($One) { }; Test-C -Two 2', 'no parameter -Two'],
  ['function Get-Item { }', 'hides a command'],
] as const;

const accepted = [
  "'?? && $IsWindows `e' # $a ? 1 : 2",
  '"a backtick, then e: ``e"',
  '$a = 10MB + 0x0b + 1l',
  '$a |\n  Out-String',
  '[System.IO.File]::move($a, $b); $process.Kill()',
  'function Test-D { param($One) }; test-d -one 1',
];

let parsed: ParsedSource[];
const sample = (text: string) =>
  parsed.filter(({ name }) => name === text).map((source) => ({ ...source, name: 'sample' }));

beforeAll(async () => {
  const samples = [...refused.map(([text]) => text), ...accepted].map((text) => ({ name: text, text }));
  parsed = await parseSources([...scripts, ...samples]);
});

test('every script that runs on a host is fit for Windows PowerShell 5.1', () => {
  expect(scripts.map(({ name }) => name)).toContain('powershell/core/launcher.ps1');
  expect(findProblems(parsed.slice(0, scripts.length))).toEqual([]);
});

describe('the check', () => {
  test.each(refused)('refuses %j', (text, reason) => {
    expect(findProblems(sample(text)).join('\n')).toContain(reason);
  });

  test.each(accepted)('accepts %j', (text) => {
    expect(sample(text)).toHaveLength(1);
    expect(findProblems(sample(text))).toEqual([]);
  });

  test('refuses a function that two scripts define', () => {
    const [source] = sample(accepted.at(-1)!);
    expect(findProblems([source!, { ...source!, name: 'other' }])).toEqual([
      'other:1: The function Test-D is defined in sample too.',
    ]);
  });
});
