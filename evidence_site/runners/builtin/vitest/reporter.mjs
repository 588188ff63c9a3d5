// Writes evidence-cases/v1 for Vitest, whose own reports hide expected failures, retries and unhandled errors.
import { writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';

const messageOf = (task) => (task.result?.errors ?? []).map((error) => error.stack ?? error.message).join('\n');

export default class Reporter {
  onInit(vitest) {
    this.vitest = vitest;
    this.config = vitest.config;
    // A coverage floor is not about any test.
    if (vitest.config.coverage) vitest.config.coverage.thresholds = undefined;
  }

  // Vitest 3 and later.
  onTestRunEnd(modules, errors) {
    this.onFinished(modules.map((module) => module.task), errors);
  }

  onFinished(files = [], errors = []) {
    const cases = files.flatMap((file) => this.casesOf(file, relative('.', file.filepath), []));
    const unhandled = errors.length > 0 && !this.config.dangerouslyIgnoreUnhandledErrors;
    const failure = unhandled ? 'an error was thrown outside any test' : null;
    const report = { schema: 'evidence-cases/v1', cases, lists_all: true, failure };
    writeFileSync(process.env.EVIDENCE_SITE_REPORT, JSON.stringify(report));
    if (process.env.EVIDENCE_SITE_LOADED) this.listSettings();
  }

  // esbuild bundles the settings with what they import, so those files are never scripts of their own.
  listSettings() {
    const servers = this.vitest.projects?.map((project) => project.vite ?? project.server) ?? [];
    const files = servers.flatMap((server) => server?.config?.configFileDependencies ?? []);
    const lines = files.map((file) => `${JSON.stringify(['loaded', 0, file])}\n`);
    writeFileSync(join(process.env.EVIDENCE_SITE_LOADED, 'settings.list'), lines.join(''));
  }

  casesOf(task, file, titles) {
    const place = { file, suites: titles.slice(0, -1), name: titles.at(-1) ?? '' };
    if (!task.tasks) return [{ ...place, seconds: (task.result?.duration ?? 0) / 1000, ...this.resultOf(task) }];
    const cases = task.tasks.flatMap((child) => this.casesOf(child, file, [...titles, child.name]));
    if (!task.result?.errors?.length) return cases;
    // A hook failed, or the file did not load. What it kept from running was not skipped by choice.
    const reached = cases.map((test) => (test.outcome === 'skip' ? { ...test, ran: false } : test));
    return [...reached, { ...place, outcome: 'error', message: messageOf(task) }];
  }

  resultOf(task) {
    const state = task.result?.state;
    const checked = task.result?.errors?.some((error) => /^Assertion/.test(error.name) || 'expected' in error);
    if (state === 'fail') return { outcome: 'fail', message: messageOf(task), check_failed: checked };
    if (state === 'pass' && task.fails) return { outcome: 'skip', declined: 'expected to fail' };
    // Tests that run side by side share one count.
    const idle = task.meta?.evidenceChecked === false && !task.concurrent;
    if (state === 'pass') return { outcome: 'pass', flaky: task.result.retryCount > 0, no_checks: idle };
    if (task.mode === 'todo') return { outcome: 'skip', declined: 'todo' };
    // A skip with no message is checked against the source, since a filter leaves the same trace.
    if (state === 'skip' && task.result.pending) return { outcome: 'skip', message: task.result.note || 'skipped' };
    return { outcome: 'skip', ran: task.mode === 'skip' };
  }
}
