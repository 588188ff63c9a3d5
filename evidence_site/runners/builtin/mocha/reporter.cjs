// Writes evidence-cases/v1 for Mocha, whose own reports hide retries and what a filter or a hook left out.
const { writeFileSync } = require('node:fs');
const { relative } = require('node:path');

function place(file, titles) {
  return { file: file ? relative('.', file) : '', suites: titles.slice(0, -1), name: titles.at(-1) ?? '' };
}

const isCheck = (error) => /^Assertion/.test(error?.name) || 'matcherResult' in Object(error);

function show(test, error) {
  const mark = error ? 'FAIL' : test.pending ? 'skip' : 'ok  ';
  console.log(`${mark} ${test.titlePath().join(' > ')}${error ? `\n${error.stack ?? error}\n` : ''}`);
}

module.exports = function Reporter(runner) {
  const cases = [];
  const unreached = new Map();
  let failure = null;
  const keyOf = (test) => JSON.stringify([test.file, test.titlePath()]);
  const add = (test, result) => {
    unreached.get(keyOf(test))?.pop();
    cases.push({ ...place(test.file, test.titlePath()), seconds: (test.duration ?? 0) / 1000, ...result });
  };

  // In parallel mode the tests are loaded elsewhere, and only the source shows what a file holds.
  runner.suite.eachTest?.((test) => unreached.set(keyOf(test), [...(unreached.get(keyOf(test)) ?? []), test]));
  runner.on('pass', (test) => {
    show(test);
    add(test, { outcome: 'pass', flaky: test.currentRetry() > 0 });
  });
  runner.on('pending', (test) => {
    show(test);
    add(test, { outcome: 'skip' });
  });
  runner.on('fail', (test, error) => {
    show(test, error);
    const result = { outcome: 'fail', message: String(error?.stack ?? error), check_failed: isCheck(error) };
    if (test.type !== 'hook' && test.file) add(test, result);
    else if (test.file) cases.push({ ...place(test.file, test.titlePath().slice(0, -1)), ...result });
    else failure = 'a root hook failed, or an error was thrown outside any test';
  });
  runner.on('end', () => {
    for (const test of [...unreached.values()].flat()) add(test, { outcome: 'skip', ran: false });
    writeFileSync(process.env.EVIDENCE_SITE_REPORT, JSON.stringify({ schema: 'evidence-cases/v1', cases, failure }));
  });
};
