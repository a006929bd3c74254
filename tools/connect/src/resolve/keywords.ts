// Every keyword of ssh_config is read by winnode, or is of no concern to it, or is named to the user.
import { isIP } from 'node:net';
import { connectError } from '../errors.js';
import type { HostSettings } from './host-settings.js';
import { matchesPatterns } from './patterns.js';

const read = `addressfamily batchmode bindaddress canonicaldomains canonicalizefallbacklocal canonicalizehostname
  canonicalizemaxdots casignaturealgorithms certificatefile ciphers controlpath globalknownhostsfile hashknownhosts
  hostkeyalgorithms hostkeyalias hostname identitiesonly identityagent identityfile ignoreunknown kexalgorithms
  knownhostscommand macs passwordauthentication port preferredauthentications proxycommand proxyjump proxyusefdpass
  pubkeyacceptedalgorithms pubkeyauthentication revokedhostkeys stricthostkeychecking tag user userknownhostsfile`;

/** They shape ssh's own session, logs and waits, or OpenSSH ignores them too. */
const ofNoConcern = `addkeystoagent applemultipath challengeresponseauthentication channeltimeout cipher
  clearallforwardings compression compressionlevel connectionattempts connecttimeout controlmaster controlpersist
  dynamicforward enableescapecommandline enablesshkeysign escapechar exitonforwardfailure fingerprinthash
  forkafterauthentication forward* gatewayports gssapi* hostbased* ipqos kbdinteractive* keepalive localcommand
  localforward loglevel logverbose numberofpasswordprompts obscurekeystroketiming permitlocalcommand permitremoteopen
  protocol rekeylimit remotecommand remoteforward requesttty rhosts* rsaauthentication sendenv serveralive*
  sessiontype setenv stdinnull streamlocal* syslogfacility tcpkeepalive tunnel tunneldevice updatehostkeys
  usekeychain useprivilegedport useroaming versionaddendum visualhostkey warnweakcrypto xauthlocation`;

const off = /^(?:no|false|none)$/;

/** The values that ask for nothing, and what happens under any other. */
const unsupported = new Map<string, readonly [harmless: RegExp, outcome: string]>([
  ['bindinterface', [off, 'the routing table picks the interface. BindAddress works']],
  ['canonicalizepermittedcnames', [off, 'a CNAME does not replace the name']],
  ['checkhostip', [off, 'a host key is looked up by name alone']],
  ['gssapiauthentication', [off, 'Kerberos is not tried']],
  ['gssapikeyexchange', [off, 'Kerberos is not tried']],
  ['hostbasedauthentication', [off, "this machine's host key is not offered"]],
  ['nohostauthenticationforlocalhost', [off, "localhost's key is checked like any other"]],
  ['pkcs11provider', [off, "that token's keys are offered only if the agent holds them"]],
  ['requiredrsasize', [/^1024$/, 'RSA keys of any size are used']],
  ['securitykeyprovider', [/^internal$/, 'hardware keys are not offered']],
  ['verifyhostkeydns', [off, 'SSHFP records are not looked up']],
]);

// Debian's and Red Hat's own files have these, and nobody could act on a warning at each run.
const inStockFiles = ['gssapiauthentication', 'requiredrsasize'];
const accepted = `${read} ${ofNoConcern}`.split(/\s+/);

export function reviewKeywords(settings: HostSettings): void {
  const [refusal] = settings.all('refuseconnection');
  if (refusal) {
    throw connectError('BAD_SSH_CONFIG', `${refusal.where} refuses this connection: ${refusal.text}`, {
      hint: 'ssh refuses it too. Use another target, or remove the line.',
    });
  }
  const passing =
    settings.proxy?.keyword === 'proxycommand' && settings.find('proxyusefdpass', /^(?:yes|true)$/);
  if (passing) {
    throw connectError(
      'BAD_SSH_CONFIG',
      `${passing.where} has ProxyUseFdpass, which winnode does not support.`,
      {
        hint: 'Use a ProxyCommand that relays its standard input and output.',
      },
    );
  }
  const binding = settings.find('bindaddress');
  if (binding && !isIP(settings.wordOf(binding))) {
    settings.warn(binding, 'has a BindAddress that is no IP address, so it is not used');
  }
  const ignored = settings.word('ignoreunknown')?.toLowerCase().split(',') ?? [];
  for (const directive of settings.all()) {
    const { keyword, name, isSystem } = directive;
    const [harmless, outcome] = unsupported.get(keyword) ?? [];
    if (!harmless) {
      if (matchesPatterns(accepted, keyword) || matchesPatterns(ignored, keyword)) continue;
      settings.warn(directive, `has the unknown keyword ${name}, which is not used`);
    } else if (directive === settings.find(keyword) && !settings.find(keyword, harmless)) {
      if (isSystem && inStockFiles.includes(keyword)) continue;
      settings.warn(directive, `has ${name}, which winnode does not support: ${outcome}`);
    }
  }
}
