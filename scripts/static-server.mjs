// A local file server for pages that tests and benchmarks open.
import { once } from 'node:events';
import { createServer } from 'node:http';

import sirv from 'sirv';

/** A page needs these for SharedArrayBuffer, and so for threads. */
export const ISOLATION_HEADERS = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

const BLANK_PAGE = '<!doctype html><meta charset="utf-8"><title>Ocellus</title><link rel="icon" href="data:,"><body>';

/**
 * Serves folders on a free port of 127.0.0.1, with a blank page at `/` unless a folder is there.
 * @param {object} options
 * @param {Record<string, string>} options.mounts Folders by URL prefix, such as `/dist/`. The longest match wins.
 * @param {boolean} [options.isolated] Whether pages are cross-origin isolated.
 * @param {Record<string, string>} [options.headers] Added to every response.
 * @param {(path: string) => void} [options.onRequest]
 * @returns {Promise<{ url: string, close(): Promise<void> }>} `url` is the origin, with no slash at its end.
 */
export async function serve({ mounts, isolated = true, headers = {}, onRequest }) {
  const commonHeaders = Object.entries({ ...(isolated ? ISOLATION_HEADERS : {}), ...headers });
  const routes = Object.entries(mounts)
    // `dev` looks files up on request, where the default lists the whole folder first.
    .map(([prefix, folder]) => ({ prefix: prefix.replace(/\/?$/, '/'), sendFile: sirv(folder, { dev: true }) }))
    .sort((a, b) => b.prefix.length - a.prefix.length);

  const server = createServer((request, response) => {
    for (const [name, value] of commonHeaders) response.setHeader(name, value);
    const target = request.url ?? '/';
    onRequest?.(target);
    const route = routes.find(({ prefix }) => target.startsWith(prefix));
    if (target.split('?')[0] === '/' && !route) {
      response.writeHead(200, { 'Content-Type': 'text/html; charset=utf-8' }).end(BLANK_PAGE);
    } else if (route) {
      request.url = target.slice(route.prefix.length - 1);
      route.sendFile(request, response);
    } else {
      response.writeHead(404).end();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  return {
    url: `http://127.0.0.1:${port}`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
