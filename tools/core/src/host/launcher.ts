import launcherScript from '../../../../powershell/core/launcher.ps1';

/** cmd.exe takes 8,191 characters, and sshd's own wrapper counts. */
export const maxCommandLine = 8000;

const launcher = launcherScript
  .split(/\r?\n/)
  .map((line) => line.trim())
  .filter((line) => line !== '' && !line.startsWith('#'))
  .join('\n');

/**
 * A line with no character that cmd.exe or PowerShell treats specially.
 * The three values are hex, base64 or hash names that winnode made, never a user's text.
 */
export function launcherCommand(marker: string, runtimeName: string, request: string): string {
  const script = `& {${launcher}\n} '${marker}' '${runtimeName}' '${request}'`;
  const encoded = Buffer.from(script, 'utf16le').toString('base64');
  return `powershell.exe -NoProfile -NonInteractive -ExecutionPolicy Bypass -EncodedCommand ${encoded}`;
}
