// The Linux builds of a node's programs judge what is rendered for Windows. Each stops at validation, where it lists
// every fault, because one is always there. A good config is one with no other.
import { beforeAll, describe, expect, test } from '@jest/globals';
import { renderNode } from '@winnode/render';
import { parseAllDocuments } from 'yaml';
import { findOldestProgram, findProgram } from '../../scripts/lab-programs.js';
import { flagRemovedIn } from '../../tools/render/src/kubelet-facts.js';
import { useRealProgram } from '../support/real-kubelet.js';
import {
  calicoCluster,
  facts,
  flannelCluster,
  flannelClusterWith,
  kubeadmCluster,
  kubeadmPrograms,
  networkPrograms,
  openshiftCluster,
  openshiftPrograms,
  payloadOf,
  serviceOf,
  textOf,
} from '../support/render-input.js';

/** Everything that it says but the expected fault, which it must name, and routine notes. */
function objections({ stderr }, expected: RegExp): string[] {
  const lines = stderr.split('\n').filter((line) => line && !expected.test(line));
  const unexpected = lines.filter((line) => !line.startsWith('I') || /decoding|deprecated/i.test(line));
  return stderr.split('\n').some((line) => expected.test(line)) ? unexpected : [stderr || 'It said nothing.'];
}

/** The program's own arguments, without those that only its Windows build has. */
function flagsOf(service, exe: string): string[] {
  const { args } = service;
  return args
    .slice(args.findIndex((arg) => arg.endsWith(exe)) + 1)
    .filter((arg) => !arg.startsWith('--windows-'));
}

const newestKubeadm = useRealProgram('kubeadm');

/** What `kubeadm init` would put in the cluster. */
function clusterOf(kubeadm) {
  const { stdout } = kubeadm.run([
    'config',
    'print',
    'init-defaults',
    '--component-configs=KubeletConfiguration',
  ]);
  const [, { kubernetesVersion }, kubeletConfig] = parseAllDocuments(stdout).map((document) =>
    document.toJS(),
  );
  return { ...kubeadmCluster, kubeletConfig, kubeletConfigVersion: kubernetesVersion };
}

describe.each([
  ['oldest', findOldestProgram],
  ['newest', findProgram],
])('the %s', (_, find) => {
  const [kubelet, kubeProxy, kubeadm, logRunner] = [
    'kubelet',
    'kube-proxy',
    'kubeadm',
    'kube-log-runner',
  ].map((name) => useRealProgram(name, find));
  let kubernetes;
  beforeAll(() => {
    kubernetes = /v[\d.]+/.exec(kubelet.run(['--version']).stdout)[0];
  });
  const render = (cluster, programs, more = {}) =>
    renderNode({ cluster, facts, payload: payloadOf(programs, { kubernetes }), ...more });

  describe('kubelet', () => {
    const planted =
      /^(E|Error: ).*(?<!\[)invalid configuration: healthzPort \(--healthz-port\) -1 must be between 1 and 65535, inclusive(, path: |"?$)/;

    function judge(spec) {
      const path = 'C:\\k\\kubelet.conf';
      kubelet.write(path, `${textOf(spec, path).replace(/^healthzPort:.*\n/m, '')}healthzPort: -1\n`);
      return objections(kubelet.run(flagsOf(serviceOf(spec, 'kubelet'), 'kubelet.exe')), planted);
    }

    const settings = {
      labels: { team: 'web', 'node-role.kubernetes.io/web': '' },
      taints: ['a=b:NoExecute'],
    };
    const onAws = {
      ...openshiftCluster,
      platform: 'AWS',
      cloudProvider: 'external',
      cloudConfig: '[Global]',
      kubeletVerbosity: '2',
      credentialProviderConfig: { providers: [{ name: 'ecr-credential-provider' }] },
    };

    test.each([
      ['kubeadm', () => render(clusterOf(kubeadm), kubeadmPrograms)],
      ['kubeadm with labels and taints', () => render(clusterOf(kubeadm), kubeadmPrograms, { settings })],
      ['kubeadm with Flannel', () => render(flannelCluster, networkPrograms)],
      [
        'a small host',
        () => render(kubeadmCluster, kubeadmPrograms, { facts: { ...facts, memoryBytes: 2 ** 31 } }),
      ],
      ['OpenShift', () => render(openshiftCluster, openshiftPrograms, { settings })],
      [
        'OpenShift on AWS',
        () =>
          render(onAws, [...openshiftPrograms, 'ecr-credential-provider'], {
            settings: { nodeName: 'ip-192-0-2-11.ec2.internal' },
          }),
      ],
    ])('accepts the config and the flags for %s', (_, spec) => {
      // A kubelet that still has that flag needs it for a cloud provider of its own.
      expect(judge(spec()).filter((line) => !line.startsWith('Flag --cloud-config has'))).toEqual([]);
    });

    test("accepts another version's config whose fields need that version's gates", () => {
      const kubeletConfig = {
        featureGates: {
          NodeLogQuery: true,
          KubeletCrashLoopBackOffMax: true,
          KubeletEnsureSecretPulledImages: true,
          ImageMaximumGCAge: true,
        },
        enableSystemLogQuery: true,
        crashLoopBackOff: { maxContainerRestartPeriod: '1m' },
        imagePullCredentialsVerificationPolicy: 'NeverVerifyAllowlistedImages',
        preloadedImagesVerificationAllowlist: ['registry.example.com/*'],
        imageMaximumGCAge: '168h',
      };
      const cluster = { ...kubeadmCluster, kubeletConfig, kubeletConfigVersion: 'v1.33.0' };
      const spec = render(cluster, kubeadmPrograms);
      expect(judge(spec)).toEqual([]);
      expect(spec.warnings.join()).toContain('enableSystemLogQuery');

      const gated = render(cluster, kubeadmPrograms, {
        settings: { kubelet: { featureGates: { NodeLogQuery: true } } },
      });
      expect([judge(gated), textOf(gated, 'C:\\k\\kubelet.conf')]).toEqual([
        [],
        expect.stringContaining('enableSystemLogQuery: true'),
      ]);
    });

    test.each([
      'cloud-config',
      'container-runtime',
      'iptables-drop-bit',
      'keep-terminated-pod-volumes',
      'log-file',
      'pod-infra-container-image',
      'register-schedulable',
    ])('has --%s unless winnode says that it is gone', (flag) => {
      const isGone = kubelet.run([`--${flag}=1`, '--help']).stderr.includes('unknown flag');
      expect(flagRemovedIn(flag, kubernetes) !== undefined).toBe(isGone);
    });

    test("accepts a newer cluster's config, and at most notes the fields that it lacks", () => {
      const said = judge(render(clusterOf(newestKubeadm), kubeadmPrograms));
      expect(said.filter((line) => !/^I.*Using lenient decoding/.test(line))).toEqual([]);
    });

    test.each([
      [{ kubeletArgs: ['--no-such-flag'] }, 'unknown flag: --no-such-flag'],
      [{ kubelet: { maxPods: 'many' } }, 'maxPods'],
      [{ kubelet: { noSuchField: 1 } }, 'noSuchField'],
      [{ kubelet: { eventBurst: -1 } }, 'eventBurst'],
      [{ kubelet: { kubeAPIBurst: -1 } }, 'kubeAPIBurst'],
      [{ kubelet: { featureGates: { NoSuchGate: true } } }, 'NoSuchGate'],
      [{ kubelet: { featureGates: { NodeLogQuery: false } } }, 'NodeLogQuery'],
    ])('objects to %j', (settings, reason) => {
      expect(judge(render(openshiftCluster, openshiftPrograms, { settings })).join()).toContain(reason);
    });
  });

  describe('kube-proxy', () => {
    // Only its Windows build has this mode.
    const planted =
      /^E.*"failed validate: KubeProxyConfiguration.Mode.ProxyMode: Invalid value: \\"kernelspace\\"/;
    const fromHost = { '@SUBNET@': '10.132.1.0/24', '@SOURCE_VIP@': '10.132.1.2' };

    function judge(spec, change = {}) {
      const { path, template, service } = spec.network.configs.find((config) =>
        /kube-proxy/.test(config.service),
      );
      const config = JSON.parse(template.replace(/@\w+@/g, (name) => fromHost[name]));
      kubeProxy.write(path, JSON.stringify({ ...config, ...change }));
      return objections(kubeProxy.run(flagsOf(serviceOf(spec, service), 'kube-proxy.exe')), planted);
    }

    test.each([
      ['OpenShift', () => render(openshiftCluster, openshiftPrograms)],
      ['Calico', () => render(calicoCluster, networkPrograms)],
      ['Flannel with vxlan', () => render(flannelCluster, networkPrograms)],
      ['Flannel with host-gw', () => render(flannelClusterWith({ Type: 'host-gw' }), networkPrograms)],
    ])('accepts the config and the flags for %s', (_, spec) => {
      expect(judge(spec())).toEqual([]);
    });

    test.each([
      [{ clusterCIDR: '@SUBNET@' }, 'ClusterCIDR'],
      [{ winkernel: { sourceVIP: '10.132.1.2' } }, 'sourceVIP'],
      [{ winkernel: { enableDSR: 'yes' } }, 'enableDSR'],
      [{ featureGates: { NoSuchGate: true } }, 'NoSuchGate'],
    ])('objects to %j', (change, reason) => {
      expect(judge(render(openshiftCluster, openshiftPrograms), change).join()).toContain(reason);
    });
  });

  test('kube-log-runner takes the flags that each service gives it, and no others', () => {
    const { services } = render(openshiftCluster, openshiftPrograms);
    const wrapped = services.filter(({ exe }) => exe.endsWith('kube-log-runner.exe'));
    const codeOf = (args) =>
      logRunner.run([
        ...args.slice(
          0,
          args.findIndex((arg) => !arg.startsWith('-')),
        ),
        '/bin/true',
      ]).code;
    expect(wrapped.map(({ name }) => name)).toEqual(expect.arrayContaining(['kubelet', 'kube-proxy']));
    expect(wrapped.filter(({ args }) => codeOf(args) !== 0)).toEqual([]);
    expect(codeOf(['-no-such-flag', ...wrapped[0].args])).toBe(2);
  });
});
