import { sha256 } from '@winnode/core';
import { stringify } from 'smol-toml';
import type { NodeContext } from '../node-context.js';
import { compareMinor } from '../values.js';
import { configLogins, sandboxLogin, type Logins } from './registries.js';

const runtime = 'runhcs-wcow-process';

export function containerdConfig(context: NodeContext, logins: Logins = configLogins(context)): string {
  const { profile, payload, sandboxImage } = context;
  const isAtLeast = (version: string): boolean => compareMinor(payload.components.containerd, version) >= 0;
  const configs = Object.entries(logins).map(([host, auth]) => [host, { auth: { auth } }] as const);
  const images = {
    // A single layer of Server Core can unpack for minutes without progress.
    image_pull_progress_timeout: '30m0s',
    registry: {
      config_path: profile.paths.registries,
      ...(configs.length > 0 && { configs: Object.fromEntries(configs) }),
    },
  };
  const cni = {
    ...(isAtLeast('2.1') ? { bin_dirs: [profile.cni.programs] } : { bin_dir: profile.cni.programs }),
    conf_dir: profile.cni.configs,
  };
  // The default runtimes stay as they are: a table for one would replace its whole definition.
  const plugins = isAtLeast('2.0')
    ? {
        'io.containerd.cri.v1.images': {
          snapshotter: 'windows',
          pinned_images: { sandbox: sandboxImage },
          ...images,
        },
        'io.containerd.cri.v1.runtime': { containerd: { default_runtime_name: runtime }, cni },
      }
    : {
        'io.containerd.grpc.v1.cri': {
          sandbox_image: sandboxImage,
          ...images,
          containerd: { snapshotter: 'windows', default_runtime_name: runtime },
          cni,
        },
      };
  return stringify({
    version: isAtLeast('2.0') ? 3 : 2,
    root: 'C:\\ProgramData\\containerd\\root',
    state: 'C:\\ProgramData\\containerd\\state',
    disabled_plugins: ['io.containerd.nri.v1.nri'],
    grpc: { address: '\\\\.\\pipe\\containerd-containerd' },
    plugins,
  });
}

/** Of the config as the first release wrote it, with the sandbox image's login and no other, in every version. */
export function earlierContainerdHash(context: NodeContext): string {
  return sha256(containerdConfig(context, sandboxLogin(context)));
}
