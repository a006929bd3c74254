// The machine's trusted root certificates. Like Windows, the lab keeps them in the registry by thumbprint.
import { X509Certificate } from 'node:crypto';
import { WindowsError } from '../windows/errors.js';
import type { StandIns } from './types.js';

export const rootStore = 'SOFTWARE\\Microsoft\\SystemCertificates\\ROOT\\Certificates';

/** Of a PEM bundle, Windows takes the first certificate and says nothing of the rest. */
function parse(file: Buffer): X509Certificate {
  try {
    return new X509Certificate(file);
  } catch {
    throw new WindowsError(0, 'Cannot find the requested object. (Exception from HRESULT: 0x80092009)');
  }
}

export const certificates: StandIns = {
  handlers: {
    'certificates.list': (_, { machine: { registry } }) =>
      registry
        .walk()
        .filter((key) => key.startsWith(`${rootStore}\\`))
        .map((key) => ({ Thumbprint: key.slice(rootStore.length + 1), Der: registry.get(key, 'Blob') })),
    'certificates.add': ({ file }: { file: Buffer }, { machine }) => {
      machine.demandAdministrator();
      const { fingerprint, raw } = parse(file);
      machine.registry.set(`${rootStore}\\${fingerprint.replaceAll(':', '')}`, 'Blob', raw, 'Binary');
      return raw;
    },
    'certificates.remove': ({ thumbprint }: { thumbprint: string }, { machine }) => {
      machine.demandAdministrator();
      machine.registry.deleteKey(`${rootStore}\\${thumbprint}`);
    },
  },
};
