import { describe, expect, test } from '@jest/globals';
import { proxySettingsFrom, selectProxy } from './proxy.js';

const proxies = { httpProxy: 'http://plain.test:3128', httpsProxy: 'secure.test:8080' };

describe('selectProxy', () => {
  test.each([
    ['https://a.example.com', '*', true],
    ['https://a.example.com', 'example.com', true],
    ['https://a.example.com', '.example.com', true],
    ['https://a.example.com', '*.EXAMPLE.com', true],
    ['https://example.com', '.example.com', true],
    ['https://a.example.com.', ' other.org , example.com. ', true],
    ['https://badexample.com', 'example.com', false],
    ['https://example.com.org', 'example.com', false],
    ['https://example.com', ',,.', false],
    ['https://example.com', 'example.com:443', true],
    ['https://example.com:6443', 'example.com:443', false],
    ['https://example.com:6443', '*:6443', true],
    ['https://10.1.2.3', '10.0.0.0/8', true],
    ['https://11.1.2.3', '10.0.0.0/8', false],
    ['https://10.1.2.3', '10.0.0.0/33', false],
    ['https://10.1.2.3', '2.3', false],
    ['https://10.1.2.3:6443', '10.1.2.3:6443', true],
    ['https://10.1.2.3', '::/0', false],
    ['https://example.com', '0.0.0.0/0', false],
    ['https://[fd00::1]', 'fd00:0:0::1', true],
    ['https://[fd00::1]:6443', '[fd00::1]:6443', true],
    ['https://[fd00::1]', '[fd00::1]:6443', false],
    ['https://[fd00::1]', 'fd00::/8', true],
    ['https://[fe00::1]', '[fd00::]/8', false],
    ['https://127.0.0.1', '', false],
    ['https://localhost', '127.0.0.1', false],
  ])('%s with NO_PROXY=%s goes directly: %s', (url, noProxy, direct) => {
    expect(selectProxy(url, { ...proxies, noProxy })?.origin).toBe(
      direct ? undefined : 'http://secure.test:8080',
    );
  });

  test('each scheme has its own proxy', () => {
    expect(selectProxy('http://example.com', proxies)?.origin).toBe('http://plain.test:3128');
    expect(selectProxy('https://example.com', { httpProxy: proxies.httpProxy })).toBeUndefined();
  });

  test.each(['socks4://me:hunter2@proxy.test', 'http://me:hunter2#x@proxy.test'])(
    'refuses %s without repeating it',
    (httpsProxy) => {
      expect(() => selectProxy('https://example.com', { httpsProxy })).toThrow(
        /^The proxy in HTTPS_PROXY is not an http:\/\/, https:\/\/ or socks5:\/\/ address\.$/,
      );
    },
  );
});

test('variables are read in either case, upper first', () => {
  const env = {
    HTTPS_PROXY: 'upper',
    https_proxy: 'lower',
    HTTP_PROXY: '',
    http_proxy: 'plain',
    no_proxy: 'x',
  };
  expect(proxySettingsFrom(env)).toEqual({ httpsProxy: 'upper', httpProxy: 'plain', noProxy: 'x' });
});
