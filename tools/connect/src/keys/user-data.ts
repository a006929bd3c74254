import { coreError, sha256, type Cloud, type TextSource } from '@winnode/core';
import firstBoot from '../../../../powershell/connect/first-boot.ps1';
import keyFile from '../../../../powershell/connect/key-file.ps1';
import { lineOf, mark } from './key-lines.js';
import { fingerprintOfKey, readPublicKeys } from './public-keys.js';

const wrappings: Readonly<Record<Cloud, (script: string) => string>> = {
  // EC2Launch's tags. With `persist`, a first boot that failed is made good by the next.
  aws: (script) => `<powershell>\n${script}</powershell>\n<persist>true</persist>\n`,
  // Both run it as a .ps1 file.
  gcp: (script) => script,
  azure: (script) => script,
  // cloudbase-init's header for 64-bit PowerShell.
  vsphere: (script) => `#ps1_sysnative\n${script}`,
};

/** A console runs each line as it arrives, so each function becomes one line. */
function oneLineEach(source: string): string {
  return source
    .replace(/^ *#.*\n/gm, '')
    .replace(/\{\n +/g, '{ ')
    .replace(/\n *\}/g, ' }')
    .replace(/\n +/g, '; ')
    .replace(/^\n+|\n+(?=\n)/g, '');
}

/**
 * The script that installs sshd and lets these keys log in as any administrator. With no cloud it is for pasting
 * into a console. It is ASCII, and the same input gives the same text.
 */
export async function userData(
  publicKeys: TextSource | readonly TextSource[],
  { cloud }: { cloud?: Cloud } = {},
): Promise<string> {
  if (cloud !== undefined && !Object.hasOwn(wrappings, cloud))
    throw coreError('USAGE', `The cloud must be one of ${Object.keys(wrappings).join(', ')}.`);
  const keys = await readPublicKeys([publicKeys].flat());
  if (keys.length === 0) throw coreError('USAGE', 'The first-boot script needs a public key.');
  // In base64, nothing in a comment can end a string or a tag.
  const lines = Buffer.from(keys.map(lineOf).join('\n')).toString('base64');
  const call = [
    `Initialize-Ssh -Keys '${lines}'`,
    // A cloud may run it at every boot, which must not bring back a key that was rotated out.
    cloud && `-Stamp '# ${mark} first boot ${sha256(lines).slice(0, 16)}'`,
    cloud === 'gcp' && '-EnableAdministrator',
  ];
  const script = [
    ...keys.map((key) => `# Installs sshd, and lets the key ${fingerprintOfKey(key)} log in.\n`),
    oneLineEach(keyFile + firstBoot),
    `${call.filter(Boolean).join(' ')}\n`,
  ].join('');
  if (cloud === 'aws' && script.length > 16_000)
    throw coreError('BAD_INPUT', 'With so many keys, the script is past the 16 KB that EC2 allows.');
  return cloud ? wrappings[cloud](script) : script;
}
