// Writes evidence-cases/v1 for Playwright, whose JUnit report hides retries and names files from `testDir`.
const { writeFileSync } = require('node:fs');
const { relative } = require('node:path');

function resultOf(test) {
  const last = test.results.at(-1);
  if (test.outcome() === 'unexpected') {
    const message = test.results.flatMap((result) => result.errors).at(-1)?.message ?? '';
    return { outcome: last.status === 'timedOut' ? 'timeout' : 'fail', message };
  }
  if (test.expectedStatus === 'skipped') {
    const note = test.annotations.find(({ type }) => type === 'skip' || type === 'fixme');
    return { outcome: 'skip', declined: note?.type === 'fixme' ? 'todo' : 'skipped', message: note?.description ?? '' };
  }
  if (test.outcome() === 'skipped') return { outcome: 'skip', ran: false };
  if (test.expectedStatus !== 'passed') {
    const note = test.annotations.find(({ type }) => type === 'fail');
    return { outcome: 'skip', declined: 'expected to fail', message: note?.description ?? '' };
  }
  return { outcome: 'pass', flaky: test.outcome() === 'flaky' };
}

function caseOf(test) {
  const suites = [];
  let suite = test.parent;
  for (; suite.parent?.location; suite = suite.parent) {
    if (suite.title) suites.unshift(suite.title);
  }
  const seconds = Math.max(test.results.at(-1)?.duration ?? 0, 0) / 1000;
  return { file: relative('.', suite.location.file), suites, name: test.title, seconds, ...resultOf(test) };
}

module.exports = class Reporter {
  errors = [];

  printsToStdio() {
    return false;
  }

  onBegin(config, suite) {
    this.suite = suite;
  }

  onError(error) {
    this.errors.push(error);
  }

  onEnd(result) {
    const cases = (this.suite?.allTests() ?? []).map(caseOf);
    // Reaching `--max-failures` is reported as an error too, and takes nothing from the tests that passed.
    const errors = this.errors.filter((error) => !/Testing stopped early/.test(error.message ?? ''));
    const failed = errors.length > 0 || result.status === 'timedout' || result.status === 'interrupted';
    const failure = failed ? 'an error was thrown outside any test, or the run was cut short' : null;
    writeFileSync(process.env.EVIDENCE_SITE_REPORT, JSON.stringify({ schema: 'evidence-cases/v1', cases, failure }));
  }
};
