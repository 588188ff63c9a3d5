// Lists the files that are compiled into each context. Jest makes one context for each test file.
const { appendFileSync } = require('node:fs');
const { isAbsolute, join } = require('node:path');
const { threadId } = require('node:worker_threads');
const vm = require('node:vm');

const list = join(process.env.EVIDENCE_SITE_LOADED ?? '', `${process.pid}-${threadId}.list`);
const [keys, names] = [new WeakMap(), new WeakMap()];
let count = 0;

function note(context, file) {
  if (typeof file !== 'string' || !isAbsolute(file) || file.includes('node_modules')) return;
  if (context && !keys.has(context)) keys.set(context, (count += 1));
  try {
    appendFileSync(list, `${JSON.stringify([context ? keys.get(context) : 0, file])}\n`);
  } catch {
    // A process that a test left behind may outlive the folder.
  }
}

function watch(owner, name, trap, after) {
  const call = (original, first, second) => {
    const result = Reflect[trap](original, first, second);
    after(...(trap === 'apply' ? [first, second] : [result, first]));
    return result;
  };
  if (owner[name]) owner[name] = new Proxy(owner[name], { [trap]: call });
}

if (process.env.EVIDENCE_SITE_LOADED) {
  watch(vm, 'compileFunction', 'apply', (_, [, , options]) => note(options?.parsingContext, options?.filename));
  watch(vm, 'SourceTextModule', 'construct', (_, [, options]) => note(options?.context, options?.identifier));
  watch(vm.Script.prototype, 'runInContext', 'apply', (script, [context]) => note(context, names.get(script)));
  watch(vm, 'Script', 'construct', (script, [, options]) => names.set(script, options?.filename));
  // Settings, transformers and global set-up are loaded outside any context, and serve every test.
  process.on('exit', () => Object.keys(require.cache).forEach((file) => note(null, file)));
}
