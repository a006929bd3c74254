import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { startLab } from '../lab/index.js';
import { rootStore } from '../lab/standins/certificates.js';
import { runJson, wineProcesses } from './commands.js';

test('a Wine host joins OpenShift with its trusted CAs and its pod network, and is reset', async () => {
  const lab = await startLab({ os: 'wine', cluster: 'openshift' });
  try {
    const [vm] = lab.hosts;
    // The kubeadm test covers the feature and its reboot.
    vm.features.set('Containers', 'Installed');
    const changes = async (...words) => {
      const { code, result } = await runJson(['dist/winnode.js', ...words, '-c', lab.config]);
      expect([code, result.hosts?.[0].error ?? result.error]).toEqual([0, undefined]);
      return result.changed;
    };
    expect(await changes('bootstrap')).toBe(true);
    const { status } = await lab.cluster.get(`/api/v1/nodes/${vm.nodeName}`);
    expect(status.conditions).toContainEqual(expect.objectContaining({ type: 'Ready', status: 'True' }));
    expect(vm.registry.children(rootStore)).not.toEqual([]);
    const { winkernel } = JSON.parse(readFileSync(vm.localPath('C:\\k\\kube-proxy.conf'), 'utf8'));
    expect(winkernel.sourceVip).toMatch(/^\d+(\.\d+){3}$/);
    expect(wineProcesses(lab.dir).join()).toContain('kube-proxy.exe');

    expect(await changes('bootstrap')).toBe(false);

    expect(await changes('reset', '--yes')).toBe(true);
    expect(vm.registry.children(rootStore)).toEqual([]);
    expect(wineProcesses(lab.dir).join()).not.toMatch(/kube|containerd|overlay/);
  } finally {
    await lab.stop();
  }
});
