// ssh2 can only disconnect without a word, so this sends the packet that sshd does.
import type { Connection } from 'ssh2';

const SSH_MSG_DISCONNECT = 1;
const PROTOCOL_ERROR = 2;

interface Internals {
  _sock: { end(): void };
  _protocol: {
    _cipher: { encrypt(packet: Buffer): void };
    _packetRW: {
      write: {
        allocStartKEX: number;
        alloc(bytes: number, force: true): Buffer;
        finalize(packet: Buffer, force: true): Buffer;
      };
    };
  };
}

export function disconnect(client: Connection, reason: string): void {
  const { _protocol: protocol, _sock: socket } = client as unknown as Internals;
  const writer = protocol._packetRW.write;
  // The type, the code, the text with its length, and an empty language tag.
  const payload = Buffer.alloc(13 + reason.length);
  payload.writeUInt8(SSH_MSG_DISCONNECT);
  payload.writeUInt32BE(PROTOCOL_ERROR, 1);
  payload.writeUInt32BE(reason.length, 5);
  payload.write(reason, 9);
  const packet = writer.alloc(payload.length, true);
  payload.copy(packet, writer.allocStartKEX);
  protocol._cipher.encrypt(writer.finalize(packet, true));
  socket.end();
}
