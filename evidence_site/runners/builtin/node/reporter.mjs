// Writes evidence-cases/v1 for `node --test`, whose own reports lack paths, parents' failures and early exits.
import { realpathSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const pathOf = (file) => (file?.startsWith('file:') ? fileURLToPath(file) : file);
const placeOf = (data) => JSON.stringify([data.file, data.line, data.column, data.nesting, data.name]);
const isFileItself = (data) => data.nesting === 0 && data.file && resolve(data.name) === resolve(pathOf(data.file));
const reasonOf = (said) => (typeof said === 'string' ? said : '');

function result(data, passed) {
  const error = data.details?.error;
  if (data.todo !== undefined && data.todo !== false) return { outcome: 'skip', declined: 'todo', message: reasonOf(data.todo) };
  if (!passed) {
    const outcome = error?.failureType === 'testTimeoutFailure' ? 'timeout' : 'fail';
    const cause = error?.cause?.stack ? error.cause : null;
    const own = cause && { error: `${cause.name}: ${cause.message}`, check_failed: /^Assertion/.test(cause.name) };
    return { outcome, message: String(cause?.stack ?? error?.message ?? ''), ...own };
  }
  if (data.skip !== undefined && data.skip !== false) return { outcome: 'skip', message: reasonOf(data.skip) };
  if (data.expectFailure) return { outcome: 'skip', declined: 'expected to fail', message: reasonOf(data.expectFailure) };
  return { outcome: 'pass', flaky: data.details?.passed_on_attempt > 0 };
}

export default async function* report(events) {
  const cases = [];
  // What each file wrote to stderr, which is all that explains one that did not load.
  const complaints = new Map();
  // Tests that were queued at the top level, or have begun, and have no result yet.
  const waiting = new Map();
  const [started, running] = [[], []];
  const locate = (data, above) => ({
    // A test that a helper declares belongs to the file of the group that called the helper.
    file: relative(realpathSync('.'), pathOf(data.entryFile ?? (above[0] ?? data).file) ?? '.'),
    suites: above.map((parent) => parent.name),
    name: isFileItself(data) ? '' : data.name,
  });

  for await (const { type, data } of events) {
    if (type === 'test:stderr') {
      const file = resolve(pathOf(data.file));
      complaints.set(file, ((complaints.get(file) ?? '') + data.message).slice(-20000));
    } else if (type === 'test:start') {
      started.splice(data.nesting, Infinity, data);
    } else if (type === 'test:dequeue' && !isFileItself(data)) {
      running.splice(data.nesting, Infinity, data);
      if (data.nesting > 0) wait(waiting, data, locate(data, running.slice(0, -1)));
    } else if (type === 'test:enqueue' && data.nesting === 0 && !isFileItself(data)) {
      wait(waiting, data, locate(data, []));
    } else if (type === 'test:pass' || type === 'test:fail') {
      waiting.get(placeOf(data))?.pop();
      const said = result(data, type === 'test:pass');
      if (said.outcome === 'fail' && isFileItself(data)) {
        said.message = complaints.get(resolve(data.name)) ?? said.message;
        said.error = said.message.match(/^\w*Error\b.*/m)?.[0] ?? '';
      }
      const followsItsTests = said.outcome === 'pass' || data.details?.error?.failureType === 'subtestsFailed';
      if (data.details?.type !== 'suite' || !followsItsTests) {
        const seconds = (data.details?.duration_ms ?? 0) / 1000;
        cases.push({ ...locate(data, started.slice(0, data.nesting)), seconds, ...said });
      }
    }
  }
  for (const unfinished of [...waiting.values()].flat()) {
    cases.push({ ...unfinished, outcome: 'error', reason: 'the process ended before this test did' });
  }
  yield JSON.stringify({ schema: 'evidence-cases/v1', cases });
}

function wait(waiting, data, test) {
  waiting.set(placeOf(data), [...(waiting.get(placeOf(data)) ?? []), test]);
}
