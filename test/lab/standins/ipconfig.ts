// ipconfig.exe. Its labels are translated, so a tool that parses them fails on a German host.
import type { ProcessContext } from '../windows/processes.js';
import { keys } from '../windows/registry.js';
import { mainAdapter } from './network.js';
import type { StandIns } from './types.js';

type Row = [english: string, german: string, value: string];

function run({ machine, args, print }: ProcessContext): number {
  const all = /^[/-]all$/i.test(args.join(' '));
  if (args.length > 0 && !all) {
    print('\nError: unrecognized or incomplete command line.');
    return 1;
  }
  const say = (english: string, german: string): string => (machine.german ? german : english);
  const [yes, no] = [say('Yes', 'Ja'), say('No', 'Nein')];
  const preferred = all ? say('(Preferred) ', '(Bevorzugt) ') : '';
  const details = (rows: Row[]): Row[] => (all ? rows : []);
  const format = ([english, german, value]: Row): string => {
    const label = say(english, german);
    return `   ${label}${'. '.repeat(17).slice(label.length)}: ${value}`;
  };
  const { ifIndex, InterfaceAlias } = mainAdapter(machine);
  const lastByte = Number(machine.address.split('.')[3]).toString(16).toUpperCase().padStart(2, '0');

  const host = details([
    ['Host Name', 'Hostname  ', machine.hostName],
    ['Primary Dns Suffix  ', 'Primäres DNS-Suffix', String(machine.registry.get(keys.tcpip, 'Domain'))],
    ['Node Type', 'Knotentyp', 'Hybrid'],
    ['IP Routing Enabled', 'IP-Routing aktiviert  ', no],
    ['WINS Proxy Enabled', 'WINS-Proxy aktiviert  ', no],
  ]);
  const adapter: Row[] = [
    ['Connection-specific DNS Suffix  ', 'Verbindungsspezifisches DNS-Suffix', ''],
    ...details([
      ['Description', 'Beschreibung', 'Red Hat VirtIO Ethernet Adapter'],
      ['Physical Address', 'Physische Adresse', `52-54-00-12-34-${lastByte}`],
      ['DHCP Enabled', 'DHCP aktiviert', machine.faults.has('static-address') ? no : yes],
    ]),
    [
      'Link-local IPv6 Address',
      'Verbindungslokale IPv6-Adresse  ',
      `fe80::5054:ff:fe12:3456%${ifIndex}${preferred}`,
    ],
    ['IPv4 Address', 'IPv4-Adresse  ', `${machine.address}${preferred}`],
    ['Subnet Mask', 'Subnetzmaske  ', '255.255.255.0'],
    ['Default Gateway', 'Standardgateway', '192.0.2.1'],
  ];
  const titles = [
    say('Windows IP Configuration', 'Windows-IP-Konfiguration'),
    say('Ethernet adapter', 'Ethernet-Adapter'),
  ];
  print(
    [
      '',
      titles[0],
      '',
      ...host.map(format),
      '',
      `${titles[1]} ${InterfaceAlias}:`,
      '',
      ...adapter.map(format),
    ].join('\n'),
  );
  return 0;
}

export const ipconfig: StandIns = { programs: { 'ipconfig.exe': run } };
