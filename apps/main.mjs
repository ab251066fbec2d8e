// `npm run apps`: packs the package, installs the tarball into a small app, and tries it as users would.
// Further arguments go to Jest.
import { cpSync, rmSync } from 'node:fs';
import path from 'node:path';

import { ensureFolder, hashOf } from '../scripts/cache.mjs';
import { root, run, TO_STDERR } from '../scripts/commands.mjs';
import { softwareGpuEnvironment } from '../scripts/software-gpu.mjs';

const folder = path.join(root, 'apps');
const quietly = ['--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
ensureFolder(path.join(folder, 'node_modules'), hashOf([path.join(folder, 'package-lock.json')]), () =>
  run('npm', ['ci', '--prefix', folder, ...quietly], { stdio: TO_STDERR }),
);

// It lies under apps/, and so finds the bundlers.
const app = path.join(folder, 'build');
rmSync(app, { recursive: true, force: true });
cpSync(path.join(folder, 'fixture'), app, { recursive: true });
const tarball = run('npm', ['pack', '--silent', '--ignore-scripts', '--pack-destination', app], {
  stdio: 'pipe',
}).trim();
run('npm', ['install', '--prefix', app, path.join(app, tarball), ...quietly], { stdio: TO_STDERR });

const jest = [
  '--experimental-vm-modules',
  '--no-warnings',
  'node_modules/jest/bin/jest.js',
  '--runInBand',
  '--forceExit',
];
run(process.execPath, [...jest, ...process.argv.slice(2), '--roots', 'apps/tests'], {
  env: { ...softwareGpuEnvironment(), NEXT_TELEMETRY_DISABLED: '1', DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1' },
});
