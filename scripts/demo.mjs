// `npm run demo`: builds the demo and serves it. `npm run demo -- FOLDER` writes it there as a static site.
import './build.mjs';

import path from 'node:path';

import { root } from './commands.mjs';

const { buildSite } = await import('./site.mjs');
const { serve } = await import('./static-server.mjs');

const [given] = process.argv.slice(2);
// npm runs scripts in the project's root, but the path is the caller's.
const site = given ? path.resolve(process.env.INIT_CWD ?? '.', given) : path.join(root, 'build/demo');
await buildSite(site);
console.log(given ? `Wrote the site to ${site}` : `Open ${(await serve({ mounts: { '/': site } })).url}`);
