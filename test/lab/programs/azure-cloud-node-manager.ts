// Azure's cloud node manager, which initialises its own Node from the VM's metadata.
import { initialized, isUninitialized } from '../clouds/controller.js';
import { instanceOf } from '../clouds/instance.js';
import type { ProgramProcess, StandInProgram } from '../contract.js';
import { connect, readKubeconfig } from './credentials.js';
import { Flags } from './flags.js';
import { Drive, klog, messageOf, persist, untilStopped, variable } from './runtime.js';

/** isCurrentInstance. For any other VM it would ask Azure's API, to which it has no login. */
function checkInstance(process: ProgramProcess, nodeName: string): void {
  if (instanceOf(process.machine)?.cloud !== 'azure') throw new Error('failure of getting instance metadata');
  if (nodeName !== (variable(process, 'NODE_NAME') || process.machine.hostName).toLowerCase())
    throw new Error('no credentials provided for Azure cloud provider');
}

export const azureCloudNodeManager: StandInProgram = async (process) => {
  const log = klog((text) => process.stderr(text), 'nodemanager.go:401');
  try {
    const flags = new Flags(process.args, {
      style: 'pflag',
      values: 'node-name kubeconfig v',
      switches: 'windows-service wait-routes',
    });
    const name = flags.get('node-name') ?? process.machine.hostName.toLowerCase();
    const api = connect(process, readKubeconfig(new Drive(process.machine), flags.get('kubeconfig') ?? ''));
    if (flags.isOn('windows-service')) process.reportRunning();
    await persist('Failed to initialize node', log, process.signal, async () => {
      const node = await api.call('GET', `/api/v1/nodes/${name}`);
      if (!isUninitialized(node)) return;
      checkInstance(process, name);
      await api.call('PUT', `/api/v1/nodes/${name}`, initialized(node, 'azure'));
    }).finally(() => api.close());
    await untilStopped(process.signal);
  } catch (error) {
    if (process.signal.aborted) return 0;
    log(messageOf(error), 'E');
    return 1;
  }
  return 0;
};
