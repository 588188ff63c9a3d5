# Writes evidence-cases/v1 for RSpec, whose own reports leave no trace of a filter.
require "json"

class EvidenceSiteListener
  def initialize
    @started = {}.compare_by_identity
  end

  def example_started(notification)
    @started[notification.example] = true
  end

  def dump_summary(summary)
    examples = RSpec.world.example_groups.flat_map(&:descendants).flat_map(&:examples)
    failed = summary.errors_outside_of_examples_count.positive?
    report = {
      schema: "evidence-cases/v1",
      cases: (examples | @started.keys).map { |example| case_of(example) },
      # A run that is given line numbers still loads whole files.
      lists_all: true,
      failure: failed ? "an error occurred outside of examples" : nil
    }
    File.write(ENV.fetch("EVIDENCE_SITE_REPORT"), JSON.generate(report))
  end

  private

  def case_of(example)
    result = example.execution_result
    outcome = { passed: "pass", failed: "fail", pending: "skip" }[result.status]
    groups = example.example_group.parent_groups.reverse.map { |group| group.description.to_s.scrub }
    {
      # Unlike `file_path`, this is the spec file even for a shared example.
      file: example.metadata[:rerun_file_path],
      suites: groups.reject(&:empty?),
      name: example.description.scrub,
      outcome: outcome || "error",
      reason: outcome ? "" : "the process ended before this test did",
      declined: result.pending_exception ? "expected to fail" : "skipped",
      check_failed: result.exception&.is_a?(RSpec::Expectations::ExpectationNotMetError),
      ran: @started.key?(example),
      seconds: result.run_time || 0,
      message: (result.exception&.message || result.pending_message).to_s.scrub
    }
  end
end

# A listener, unlike a formatter, leaves the project's own output as it is.
RSpec::Core::Reporter.prepend(Module.new do
  def initialize(*)
    super
    register_listener(EvidenceSiteListener.new, :example_started, :dump_summary)
  end
end)
