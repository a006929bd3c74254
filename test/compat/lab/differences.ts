// Where the present code differs from the recordings on purpose.
import { versions } from './site.js';

/** Items that a list has gained. An object is known by its name or its path. */
const additions = [
  // A plan that changes a version names both versions.
  new RegExp(`^upgrade kubernetes from ${versions.old} to ${versions.next}$`),
  // New checks of preflight.
  /^(?:execution-policy|static-address|defender|wmco)$/,
  // The folders on the way to the kubelet's FlexVolume drivers are closed to ordinary users.
  /C:\\usr\b/,
  // The script and the task that rotate logs.
  /rotate-logs\.ps1|winnode-logs/,
];

const isAdded = (item) => additions.some((pattern) => pattern.test(item?.name ?? item?.path ?? item));

export function withoutAdditions(result) {
  const lean = JSON.parse(JSON.stringify(result), (_, value) =>
    Array.isArray(value) ? value.filter((item) => !isAdded(item)) : value,
  );
  lean.json.hosts?.forEach((host, index) => {
    const added = result.json.hosts[index].changes.length - host.changes.length;
    host.summary = host.summary.replace(/(?<=would make )\d+/, (count) => count - added);
  });
  return lean;
}

/** Each turns a host's recorded result into the expected one. */
const amendments = {
  kubeadm: [
    // The lab's cluster now has the DaemonSets that a working network would have.
    (host) => {
      host.warnings = host.warnings.filter((warning) => !warning.startsWith('No DaemonSet seems'));
      host.summary = host.summary.replace('passed, 2 warnings', 'passed, 0 warnings');
      host.checks &&= host.checks.map((check) =>
        check.message.startsWith('No DaemonSet seems') ? { name: check.name, status: 'ok' } : check,
      );
    },
    // gather no longer misses what only OpenShift's nodes have, or the optional parts that this one lacks.
    (host) => {
      host.missing &&= host.missing.filter(
        ({ what }) =>
          !/network|overlay|kube-proxy|cloud-node|credential-provider|cni\.conf|csi|exporter/.test(what),
      );
    },
  ],
  openshift: [
    // gather no longer misses what only a cloud's nodes have.
    (host) => {
      host.missing &&= host.missing.filter(({ what }) => !/cloud-node|credential-provider/.test(what));
    },
    // containerd's config now holds the login of the lab's mirror.
    (host) => {
      for (const file of host.plan?.files.files.filter(({ path }) => path.endsWith('config.toml')) ?? []) {
        file.secret = true;
        delete file.sha256;
        delete file.currentSha256;
      }
    },
    // That hides its diff. The network's scripts now serve Calico and Flannel too.
    (host) =>
      host.diffs
        ?.filter(({ path }) => /config\.toml$|\\network\\/.test(path))
        .forEach((each) => delete each.diff),
    // csi-proxy rotates its log.
    (host) => {
      const differences =
        host.plan?.services.services.find(({ name }) => name === 'csi-proxy')?.differences ?? [];
      for (const each of differences.filter(({ field }) => field === 'commandLine'))
        each.to = each.to.replace(' -logtostderr', ' -log_file_max_size=100$&');
    },
  ],
};

export function expectedOf(profile, recorded) {
  const expected = structuredClone(recorded);
  for (const amend of amendments[profile]) expected.json.hosts?.forEach(amend);
  return expected;
}
