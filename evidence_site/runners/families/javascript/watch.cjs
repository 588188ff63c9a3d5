// Loaded into each Node process of a run. Lists the scripts that it compiles, the paths that it reads, and what it starts.
const childProcess = require('node:child_process');
const fs = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');
const { isAbsolute, join, resolve } = require('node:path');
const { fileURLToPath } = require('node:url');
const workers = require('node:worker_threads');

const { EVIDENCE_SITE_LOADED: folder, EVIDENCE_SITE_ROOT: root } = process.env;
const READS = ['readFile', 'open', 'createReadStream', 'openAsBlob', 'copyFile', 'link', 'symlink'];
const PROBES = ['exists', 'access', 'stat', 'lstat'];
const LISTINGS = ['readdir', 'opendir'];
// These walk folders in C.
const UNSEEN = ['cp', 'glob'];
const GO_BETWEENS = /^node:(internal\/)?(fs|child_process|util)|graceful-fs|^$/;
const { openSync, writeSync, closeSync } = fs;
const noted = new Set();
let isNoting = false;

function note(...entry) {
  const line = `${JSON.stringify(entry)}\n`;
  if (noted.has(line) || isNoting) return;
  noted.add(line);
  isNoting = true;
  try {
    // The file is not held open, since a test may count descriptors.
    const list = openSync(join(folder, `${process.pid}-${workers.threadId}.list`), 'a');
    writeSync(list, line);
    closeSync(list);
  } catch {
    // A process that a test left behind may outlive the folder.
  }
  isNoting = false;
}

// The package whose code asked: "node" for Node's own loader and test runner, and "" for the project's code.
function caller() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Object.assign(Error, { prepareStackTrace: (_, frames) => frames, stackTraceLimit: 16 });
    const files = new Error().stack.map((frame) => frame.getFileName() ?? '');
    const file = files.find((name) => name !== __filename && !GO_BETWEENS.test(name)) ?? '';
    if (/^node:internal\/(modules|test_runner|main|source_map)/.test(file)) return 'node';
    return /.*node_modules[\\/](@?[^\\/]+)/.exec(file)?.[1] ?? '';
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

function inRepository(given) {
  const text = given?.href ?? (Buffer.isBuffer(given) ? given.toString() : given);
  if (typeof text !== 'string') return null;
  const path = text.startsWith('file:') ? fileURLToPath(text) : resolve(text);
  const isInside = join(path, '/').toLowerCase().startsWith(join(root, '/').toLowerCase());
  return isInside && !path.slice(root.length).includes('node_modules') ? path : null;
}

function watch(owner, name, before, trap = 'apply') {
  const call = (original, ...rest) => {
    try {
      before(...rest[trap === 'apply' ? 1 : 0]);
    } catch {
      note('started', '');
    }
    return Reflect[trap](original, ...rest);
  };
  if (typeof owner[name] === 'function') owner[name] = new Proxy(owner[name], { [trap]: call });
}

function watchFiles() {
  const used = (kind) => (given, options) => {
    const path = inRepository(given);
    if (path) note(kind === 'listed' && options?.recursive ? 'started' : kind, caller(), path);
  };
  for (const [kind, names] of Object.entries({ read: READS, probed: PROBES, listed: LISTINGS, started: UNSEEN })) {
    for (const name of names) {
      watch(fs, name, used(kind));
      watch(fs, `${name}Sync`, used(kind));
      watch(fs.promises, name, used(kind));
    }
  }
  ['glob', 'globSync'].forEach((name) => watch(fs, name, started));
  watch(process, 'loadEnvFile', (path = '.env') => used('read')(path));
}

function started() {
  note('started', caller());
}

function watchPrograms() {
  watch(childProcess.ChildProcess.prototype, 'spawn', started);
  ['spawnSync', 'execSync', 'execFileSync'].forEach((name) => watch(childProcess, name, started));
  watch(workers, 'Worker', started, 'construct');
  watch(process, 'dlopen', (_, file) => note('started', /.*node_modules[\\/](@?[^\\/]+)/.exec(file)?.[1] ?? ''));
}

// Vitest counts each `expect` in a map, and tells no reporter. Where that map is not found, nothing is said.
function countChecks() {
  const states = globalThis[Symbol.for('matchers-object')];
  if (!states || Object.hasOwn(states, 'set')) return;
  watch(states, 'set', (_, state) => {
    const task = globalThis.__vitest_worker__?.current;
    if (task?.type === 'test' && task.meta) task.meta.evidenceChecked ||= state.assertionCalls > 0;
  });
}

// Jest makes one context for each test file.
function watchScripts() {
  const session = new (require('node:inspector').Session)();
  session.connect();
  session.on('Debugger.scriptParsed', ({ params: { url, executionContextId } }) => {
    // These read files in C.
    if (url === 'node:sqlite' || url === 'node:wasi') note('started', '');
    const path = url.startsWith('file:') || isAbsolute(url) ? inRepository(url.replace(/\?.*/, '')) : null;
    if (path && path !== __filename) {
      note('loaded', executionContextId, path);
      countChecks();
    }
  });
  session.post('Debugger.enable', { maxScriptsCacheSize: 0 });
  session.post('Debugger.setSkipAllPauses', { skip: true });
}

if (folder && root) {
  try {
    // The process that only starts the tests of `node --test` has no inspector, and runs none of their code.
    const options = process.execArgv.join(' ');
    if (!process.execArgv.includes('--test') || /isolation|global-setup/.test(options)) watchScripts();
    watchFiles();
    watchPrograms();
    syncBuiltinESMExports();
  } catch {
    note('started', '');
  }
}
