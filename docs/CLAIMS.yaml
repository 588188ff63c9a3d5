version: 1
claims:
  - id: only-knowledge-is-proof
    claim: A claim is proven only by a pass on a clean checkout of exactly the presented code
    source: docs/explanation/verdicts.md
    quote: >-
      The test passed on a clean checkout of exactly this code.
    implementation:
      - evidence_site/model/deciding.py::_compared
      - evidence_site/model/deciding.py::_doubt_about_trees
    test: tests/assess/test_table.py
    breaks:
      - file: evidence_site/model/deciding.py
        replace: "if run_tree is not Tree.CLEAN:"
        with: "if run_tree is Tree.DIRTY:"
      - file: evidence_site/model/deciding.py
        replace: "if not difference.total:"
        with: "if not difference.inputs:"
    status: guaranteed
    tags: [verdicts]

  - id: edited-test-is-stale
    claim: A test that was edited since it ran no longer supports its claim
    source: docs/reference/states.md
    quote: >-
      No input changed, but the test is not the text that ran.
    implementation: evidence_site/assess/facts.py::FactFinder.digest_matches
    test: tests/assess/test_states.py::test_a_test_edited_since_it_ran_is_stale
    breaks:
      - file: evidence_site/assess/facts.py
        replace: "file_has_digest(self._checkout, self.comparer.presented, *asked)"
        with: "True"
    status: guaranteed
    tags: [verdicts]

  - id: hidden-edits-count
    claim: No rename, link, submodule, index flag or git setting hides a changed input
    source: docs/reference/states.md
    quote: >-
      An edit counts even if assume-unchanged or skip-worktree hides it from git.
    implementation:
      - evidence_site/project/checkout.py::Checkout.changes
      - evidence_site/project/checkout.py::Checkout._hidden_edits
    test:
      - tests/assess/test_git_traps.py::test_a_rename_changes_the_old_path
      - tests/assess/test_git_traps.py::test_an_edit_that_git_was_told_to_overlook
      - tests/assess/test_git_traps.py::test_settings_that_hide_untracked_files
      - tests/assess/test_git_traps.py::test_a_link_changes_when_its_target_does
      - tests/assess/test_git_traps.py::test_an_input_in_a_submodule
    breaks:
      - file: evidence_site/project/checkout.py
        replace: "*self._hidden_edits(), "
        with: ""
    status: guaranteed
    tags: [verdicts]

  - id: agrees-with-an-oracle
    claim: Over random histories, no state is stronger than an independent oracle's
    source: docs/reference/states.md
    implementation: evidence_site/model/deciding.py::_after_a_pass
    test: tests/assess/test_random_histories.py
    breaks:
      - file: evidence_site/model/deciding.py
        replace: "if difference.inputs:"
        with: "if difference.observed:"
    status: guaranteed
    tags: [verdicts]

  - id: outside-failure-withholds
    claim: A record from outside the judged ledger can withhold a good state, and never grants one
    source: docs/reference/states.md
    quote: >-
      A record from outside the judged ledger, such as an uncommitted row, can withhold a good state and never grant
      one.
    implementation:
      - evidence_site/model/deciding.py::decide
      - evidence_site/assess/facts.py::FactFinder._later_failure
    test:
      - tests/assess/test_states.py::TestPresented::test_an_uncommitted_failure_withholds_the_committed_pass
      - tests/assess/test_states.py::TestPresented::test_a_failure_that_is_dirty_older_or_elsewhere_withholds_nothing
      - tests/assess/test_states.py::TestPresented::test_the_ledger_is_the_committed_one
    breaks:
      - file: evidence_site/model/deciding.py
        replace: "current=False, capped_by=failure"
        with: "current=False"
    status: guaranteed
    tags: [verdicts]

  - id: skips-are-no-proof
    claim: A named test with a skipped or expected-to-fail part supports no claim that does not allow it
    source: docs/reference/claims.md
    quote: >-
      A named test with a skipped part is not_run.
    implementation: evidence_site/assess/facts.py::FactFinder._refused_skips
    test: tests/assess/test_skips.py::test_which_skips_a_claim_allows
    breaks:
      - file: evidence_site/assess/facts.py
        replace: "route.allowed_skips is not True"
        with: "not route.allowed_skips"
    status: guaranteed
    tags: [verdicts]

  - id: observed-files-count
    claim: A change to code or data that a test was seen to use makes its claim stale, named or not
    source: docs/explanation/reach.md
    quote: >-
      A change there makes the claim stale, as a change to a named file does.
    implementation:
      - evidence_site/assess/changes.py::Comparer.observed
      - evidence_site/assess/changes.py::Comparer._only_unrun_functions_changed
    test: tests/assess/test_reach.py::test_an_edit_counts_by_what_the_test_used
    status: guaranteed
    tags: [verdicts]

  - id: unseen-is-not-current
    claim: A changed source that nothing can rule out makes a claim need a run
    source: docs/explanation/reach.md
    quote: >-
      The claim needs no run only if evidence-site can rule out that the change affects the test.
    implementation: evidence_site/assess/sources.py::UnclearedChanges.uncleared
    test: tests/assess/test_content.py::test_without_a_reach_any_changed_source_is_not_current
    status: guaranteed
    tags: [verdicts]

  - id: outlives-a-squash
    claim: Evidence outlives a squash that keeps its content, and is then never proven
    source: docs/explanation/reach.md
    quote: >-
      When its commit is gone or in another history, content decides in its place. The claim is then at best
      inputs_unchanged.
    implementation: evidence_site/model/deciding.py::_by_content
    test:
      - tests/assess/test_content.py::test_a_squash_with_the_same_tree_is_current_and_never_proven
      - tests/assess/test_content.py::test_a_squash_over_a_changed_input_is_lost
    status: guaranteed
    tags: [verdicts]

  - id: link-survives-rename
    claim: A test that names its claim in a comment stays attached through a rename and a move
    source: docs/reference/claims.md
    quote: >-
      A comment can name the claim in place of a test key. The link then survives a rename or a move.
    implementation: evidence_site/catalog/links.py::ClaimLinks
    test: tests/assess/test_links.py::test_a_link_survives_a_rename_and_a_move_with_no_edit
    status: guaranteed
    tags: [verdicts]

  - id: sign-off-expires
    claim: A sign-off stops supporting its claim when its time is up
    source: docs/guides/by-hand.md#how-long-it-holds
    implementation: evidence_site/assess/by_hand.py::SignOffs.lapsed
    test: tests/assess/test_sign_offs.py::test_it_warns_and_then_expires
    status: guaranteed
    tags: [verdicts]

  - id: left-out-is-lost
    claim: A guarantee whose test CI left out fails the gate, whatever an older row says
    source: docs/guides/gate.md
    quote: >-
      Its test failed, was skipped or was left out of the run, or it is unconfirmed.
    implementation: evidence_site/assess/run_records.py::not_run_whole
    test: tests/assess/test_whole_runs.py::test_a_guarantees_test_that_the_run_left_out_is_lost
    breaks:
      - file: evidence_site/assess/run_records.py
        replace: "and key not in accounted"
        with: "and not accounted"
    status: guaranteed
    tags: [gate]

  - id: filter-proves-no-file
    claim: A filtered run proves the cases that it ran, and never the whole file
    source: docs/reference/states.md
    quote: >-
      A filtered or interrupted run proves the cases that it ran to the end, and never the whole file or a case with
      only some of its parameters.
    implementation:
      - evidence_site/record/file_results.py::FileResults._why_partial
      - evidence_site/record/file_results.py::CombinedResult.settled
    test:
      - tests/record/test_run_pytest.py::test_a_filtered_run_proves_its_cases_and_not_the_file
      - tests/record/test_outcomes.py
    breaks:
      - file: evidence_site/record/row_making.py
        replace: "tested.outcome if tested.settled else Outcome.SKIP"
        with: "tested.outcome"
    status: guaranteed
    tags: [recording]

  - id: crash-leaves-no-green
    claim: A runner that crashes does not leave an older green standing
    source: docs/reference/states.md
    quote: >-
      If run started a test tool that left no readable report, each named test that it was to run gets an error.
    implementation:
      - evidence_site/record/running.py::_Run._record_crash
      - evidence_site/record/finished_jobs.py::_failures_for_missing_tests
    test: tests/record/test_run_pytest.py::test_a_crash_does_not_leave_an_older_green_standing
    status: guaranteed
    tags: [recording]

  - id: ordinary-suite-is-proven
    claim: A whole green run is proven, with inherited, nested and conditional tests in it
    source: docs/reference/runners.md
    implementation: evidence_site/record/file_results.py::FileResults._why_partial
    test: tests/record/test_record_pytest.py::test_a_whole_green_run_of_an_ordinary_suite_is_proven
    status: guaranteed
    tags: [recording]

  - id: foreign-stamp-refused
    claim: A malformed report, or a stamp of another commit, report or runner, is refused with nothing written
    source: docs/reference/states.md
    quote: >-
      A malformed report is refused with nothing written, and so is a stamp that belongs to another commit, report or
      runner.
    implementation: evidence_site/record/jobs.py::_stamped_job
    test:
      - tests/record/test_stamps.py::test_a_bad_report_is_refused_with_the_good_ones_beside_it
      - tests/record/test_stamps.py::test_a_stamp_of_another_commit
      - tests/record/test_stamps.py::test_a_stamp_of_another_report
      - tests/record/test_stamps.py::test_a_stamp_of_another_runner
    breaks:
      - file: evidence_site/record/jobs.py
        replace: "if stamp.commit != head:"
        with: "if not stamp.commit:"
    status: guaranteed
    tags: [recording]

  - id: stop-ends-children
    claim: Ctrl-C or a timeout ends the runner's children too, and proves nothing unfinished
    source: docs/reference/limits.md
    quote: >-
      Ctrl-C ends the runner and its children, and records nothing.
    implementation: evidence_site/record/processes.py::_end_with_children
    test: tests/record/test_run_pytest.py::TestStopping
    breaks:
      - file: evidence_site/record/processes.py
        replace: "[parent, *parent.children(recursive=True)]"
        with: "[parent]"
    status: guaranteed
    tags: [recording, faults]

  - id: red-is-published-red
    claim: A run with a failure is never published as current
    source: docs/guides/publish.md
    quote: >-
      A red run is published as red.
    implementation:
      - evidence_site/ci/artifact.py::Artifact.failures
      - evidence_site/assess/publication.py::_available
    test:
      - tests/assess/test_publishing.py::test_a_red_run_is_published_as_red
      - tests/assess/test_publishing.py::test_a_failure_that_has_no_row_is_still_red
    breaks:
      - file: evidence_site/assess/publication.py
        replace: "    elif failures:"
        with: "    elif failures and unconfirmed:"
    status: guaranteed
    tags: [publishing]

  - id: artifact-by-history
    claim: The published artifact is chosen by history, and an older green never hides a nearer failure
    source: docs/reference/states.md
    quote: >-
      Among several artifacts the nearest by history is chosen, and at one commit the newest.
    implementation: evidence_site/ci/choosing.py::choose_in_order
    test:
      - tests/assess/test_publishing.py::TestChoice::test_by_history_and_not_by_the_clock
      - tests/assess/test_publishing.py::TestChoice::test_but_never_hides_a_nearer_failure
    breaks:
      - file: evidence_site/ci/choosing.py
        replace: "if artifact.complete or artifact.failures:"
        with: "if artifact.complete:"
    status: guaranteed
    tags: [publishing]

  - id: index-holds-structure
    claim: The index of claims drifts when a claim is added, and never when a run is recorded
    source: docs/reference/formats.md
    quote: >-
      It holds only the structure of the claims and subjects, with no result, commit or tool version.
    implementation: evidence_site/catalog/subject_index.py::index_drift
    test: tests/assess/test_publishing.py::TestCheck::test_the_index_drifts_with_the_claims_and_not_with_results
    status: guaranteed
    tags: [publishing]

  - id: gate-ratchets
    claim: The gate fails when a supported guarantee is lost or withdrawn, and passes on known debt
    source: docs/guides/gate.md
    quote: >-
      Run it in CI, and you never lose a guarantee unnoticed, even if you start with gaps.
    implementation: evidence_site/model/gate.py::hold
    test: tests/assess/test_gate.py::test_adoption
    breaks:
      - file: evidence_site/model/gate.py
        replace: "else weaker or broken"
        with: "else broken"
    status: guaranteed
    tags: [gate]

  - id: subject-never-stronger
    claim: No subject is stronger than a part of it that can carry proof
    source: docs/reference/subjects.md
    quote: >-
      A subject is failing if any part fails, and otherwise as weak as its weakest part that can carry proof.
    implementation: evidence_site/model/states.py::aggregate
    test: tests/assess/test_subjects.py::test_no_subject_is_stronger_than_a_part_that_can_carry_proof
    status: guaranteed
    tags: [gate]

  - id: weakening-stands-out
    claim: A branch that weakens a guarantee, or points it at another test, is called out first
    source: docs/guides/gate.md
    quote: >-
      It leads with the guarantees that got weaker, and with what a reviewer has to judge.
    implementation: evidence_site/assess/weakening.py
    test:
      - tests/assess/test_diff.py::test_the_merge_base_against_the_working_tree
      - tests/assess/test_diff.py::test_a_guarantee_weakened_through_the_config
    status: guaranteed
    tags: [gate]

  - id: edited-test-hides-nothing
    claim: Editing a test, its helpers, its data or its settings does not get a broken promise past the gate
    source: docs/explanation/accepted-tests.md
    quote: >-
      When those tests have been edited, run also runs the accepted version against today's code.
    implementation:
      - evidence_site/assess/accepted_tests.py
      - evidence_site/assess/replay_results.py
      - evidence_site/challenge/replaying.py
    test:
      - tests/replay/test_python.py::test_a_weakened_test_side_does_not_get_a_break_through_the_gate
      - tests/replay/test_python.py::test_deleted_vectors_are_named
    status: guaranteed
    tags: [gate]

  - id: harmless-edit-asks-nobody
    claim: An edit of a test needs no review while its accepted version still passes
    source: docs/explanation/accepted-tests.md
    quote: >-
      A person is asked only if it fails, so a renamed variable or a new case troubles nobody.
    implementation:
      - evidence_site/assess/replay_results.py
    test:
      - tests/replay/test_python.py::test_a_harmless_edit_asks_nobody_and_claims_share_one_start
    status: guaranteed
    tags: [gate]

  - id: review-outlasts-a-merge
    claim: A reviewed guarantee is held to its reviewed test on the main branch too
    source: docs/explanation/accepted-tests.md
    quote: >-
      Only a review catches a test that is weakened in one merge and broken in a later one, and only a review guards the wording of the promise.
    implementation:
      - evidence_site/assess/accepted_tests.py
      - evidence_site/assess/reviews.py
    test:
      - tests/replay/test_python.py::test_only_a_review_catches_a_test_that_is_weakened_in_one_merge_and_broken_in_the_next
      - tests/replay/test_reviews.py::test_a_review_covers_the_context_the_criteria_and_what_the_claim_rests_on
    status: guaranteed
    tags: [gate]

  - id: replay-leaves-checkout-alone
    claim: A replay that is interrupted leaves the checkout as it was
    source: docs/explanation/accepted-tests.md
    quote: >-
      The replay writes nothing in your checkout.
    implementation:
      - evidence_site/challenge/replaying.py
    test:
      - tests/replay/test_python.py::test_an_interrupted_replay_leaves_nothing_behind
    status: guaranteed
    tags: [gate]

  - id: new-review-stands-out
    claim: A review that a branch adds is shown to the maintainer, with the lines that it accepts
    source: docs/guides/review.md
    quote: >-
      diff then shows the maintainer who accepted which lines.
    implementation:
      - evidence_site/assess/branch_tests.py
    test:
      - tests/replay/test_diff.py::test_a_review_on_the_branch_is_shown_with_what_it_accepts
    status: guaranteed
    tags: [gate]

  - id: receipt-keeps-outcome-apart
    claim: In a receipt an edit ages only the cases whose inputs it touches, and a failure stays a failure
    source: docs/reference/receipts.md
    implementation: evidence_site/assess/receipts.py::_Comparison._applicability
    test: tests/assess/test_receipts.py::test_an_edit_ages_only_the_cases_whose_inputs_it_touches
    status: guaranteed
    tags: [gate]

  - id: no-row-lost
    claim: Sixteen recordings at once lose no row
    source: docs/reference/limits.md
    quote: >-
      Recordings at the same time lose no row.
    implementation: evidence_site/project/ledger.py::locked
    test: tests/project/test_ledger.py::test_sixteen_recordings_at_once_lose_no_row
    status: guaranteed
    tags: [faults]

  - id: kill-leaves-old-whole
    claim: A kill, a full disk or a read-only folder leaves the old ledger, artifact or site whole
    source: docs/guides/troubleshooting.md
    quote: >-
      After a kill, a full disk or a read-only folder, the old ledger, artifact or site is whole.
    implementation:
      - evidence_site/project/files.py::write_atomically
      - evidence_site/project/folders.py::replacing_folder
    test: tests/test_faults.py
    status: guaranteed
    tags: [faults]

  - id: limits-refuse
    claim: Input past a stated limit is refused within capped memory and processor time
    source: docs/reference/limits.md
    quote: >-
      Input past one of these limits is refused, with a message that names it.
    implementation:
      - evidence_site/project/files.py::read_bytes
      - evidence_site/project/files.py::check_depth
    test: tests/test_limits.py
    status: guaranteed
    tags: [faults]

  - id: stored-files-open
    claim: Every file that a release stored opens whole in this one
    source: docs/reference/formats.md
    quote: >-
      Commands, options, exit codes, JSON keys and HTTP routes keep working in later releases, and stored files keep
      opening.
    implementation: evidence_site/project/files.py::validate_stored
    test: tests/test_stored_formats.py
    status: guaranteed
    tags: [formats]

  - id: newer-red-is-found
    claim: An older green artifact never hides a newer red one on a later page
    source: docs/reference/ci.md
    quote: >-
      At one commit the newest wins.
    implementation:
      - evidence_site/ci/services/transport.py::Api._next_page
      - evidence_site/ci/services/github/client.py::GitHubClient._listing
    test: tests/ci/test_choice.py::test_an_older_green_on_the_first_page_does_not_hide_a_newer_red
    status: guaranteed
    tags: [publishing]

  - id: forks-not-trusted
    claim: A fork's artifact is never trusted
    source: docs/reference/ci.md
    quote: >-
      Only artifacts of this repository's own runs on ci.branch count: never a fork's or a pull request's.
    implementation:
      - evidence_site/ci/services/github/client.py::GitHubClient._eligible
      - evidence_site/ci/services/github/client.py::GitHubClient._distrust
    test: tests/ci/test_choice.py::test_a_forks_main_branch_is_not_ours
    status: guaranteed
    tags: [publishing]

  - id: token-stays-with-api
    claim: The token goes to the API's host alone
    source: docs/reference/ci.md
    quote: >-
      The token goes to the API's host alone, and neither it nor a signed download address is printed or published.
    implementation: evidence_site/ci/services/transport.py::Api._is_api
    test: tests/ci/test_transport.py::test_the_token_goes_to_the_api_alone
    breaks:
      - file: evidence_site/ci/services/transport.py
        replace: "self._access.headers if from_api else None"
        with: "self._access.headers"
    status: guaranteed
    tags: [publishing]

  - id: missing-shard-withholds
    claim: A missing shard is reported, and withholds current
    source: docs/reference/states.md
    quote: >-
      Whatever the basis, an absent job leaves its runner's tests not_run.
    implementation: evidence_site/record/recorder.py::Recording._absent
    test: tests/ci/test_shards.py::test_a_missing_shard_is_reported_and_withholds_current
    status: guaranteed
    tags: [publishing]

  - id: init-overwrites-nothing
    claim: init overwrites nothing
    source: docs/guides/publish.md
    quote: >-
      init overwrites nothing of yours, so it can be run again.
    implementation: evidence_site/adopt/initializing.py::_exists
    test: tests/ci/test_init.py::test_nothing_is_overwritten
    status: guaranteed
    tags: [publishing]

  - id: surfaces-agree
    claim: The command line, HTTP, MCP and evidence.json give the same verdicts
    source: docs/reference/api.md
    quote: >-
      serve and mcp answer the same questions as the command line, with the same JSON.
    implementation:
      - evidence_site/server/answers.py::report
      - evidence_site/server/answers.py::claim
    test: tests/server/test_serving.py::test_cli_http_mcp_and_evidence_json_give_the_same_verdicts
    breaks:
      - file: evidence_site/server/answers.py
        replace: "assess(fresh_workspace(root)).report"
        with: "assess(fresh_workspace(root)).report.model_copy(update={'claims': []})"
    status: guaranteed
    tags: [site]

  - id: only-proven-is-green
    claim: A claim's badge says its state, and only proven is green
    source: docs/reference/site.md
    quote: >-
      Only proven is a green tick.
    implementation: evidence_site/render/site/badges.py::claim_badge
    test: tests/site/test_downloads.py::test_a_claims_badge_says_its_state_and_only_proven_is_green
    breaks:
      - file: evidence_site/render/site/badges.py
        replace: "Word.INPUTS_UNCHANGED: \"1f5fbf\""
        with: "Word.INPUTS_UNCHANGED: \"1a7f37\""
    status: guaranteed
    tags: [site]

  - id: text-stays-text
    claim: Markup in a claim, a test name or an artifact stays text
    source: docs/reference/site.md
    implementation:
      - evidence_site/render/site/views.py::visible
      - evidence_site/render/site/markdown.py
      - templates/
    test: tests/site/test_text_stays_text.py::test_markup_in_a_claim_test_or_artifact_stays_text
    breaks:
      - file: evidence_site/render/site/theme.py
        replace: "autoescape=True"
        with: "autoescape=False"
    status: guaranteed
    tags: [site]

  - id: nothing-from-outside
    claim: No page loads anything from outside, and its policy says so
    source: docs/reference/site.md
    quote: >-
      They load nothing from another site, and their Content-Security-Policy forbids it.
    implementation: templates/
    test: tests/site/test_text_stays_text.py::test_no_page_loads_anything_from_outside_and_its_policy_says_so
    breaks:
      - file: templates/head.html
        replace: "default-src 'none'"
        with: "default-src *"
    status: guaranteed
    tags: [site]

  - id: same-bytes
    claim: Two builds of the same inputs are byte for byte the same
    source: docs/reference/site.md
    quote: >-
      The same inputs give the same bytes.
    implementation:
      - evidence_site/render/site/theme.py::versioned
      - evidence_site/render/site/build.py::Site.render
    test: tests/site/test_pages.py::test_two_builds_of_the_same_inputs_are_the_same_bytes
    breaks:
      - file: evidence_site/render/site/theme.py
        replace: "hashlib.sha256(content).hexdigest()[:10]"
        with: "hash(content)"
    status: guaranteed
    tags: [site]

  - id: any-runner-filter
    claim: Another language's filtered report proves its case, and never the file
    source: docs/reference/runners.md
    quote: >-
      A run that was filtered or stopped early proves the cases that it finished, and never their file or group.
    implementation: evidence_site/record/file_results.py::FileResults._lacking
    test: tests/runners/test_recorded_samples.py::test_a_filtered_report_proves_its_case_and_never_the_file
    status: guaranteed
    tags: [recording]

  - id: cached-result-not-proven
    claim: A result replayed from Go's cache is never proven
    source: docs/reference/runners.md
    implementation: evidence_site/record/row_making.py::RowMaker._job_outcome
    test: tests/runners/test_recorded_samples.py::test_a_result_from_gos_cache_is_reused_and_proves_nothing
    breaks:
      - file: evidence_site/record/row_making.py
        replace: "if reused else job.tree"
        with: "if False else job.tree"
    status: guaranteed
    tags: [recording]

  - id: bad-report-refused
    claim: An empty, truncated or wrong-format report is refused by name, with nothing written
    source: docs/reference/runners.md
    quote: >-
      A report that is empty, truncated or in the wrong format is refused.
    implementation: evidence_site/runners/formats/any_format.py::read_any
    test: tests/runners/test_formats.py::test_a_report_that_cannot_be_trusted_is_refused_by_name_and_nothing_is_written
    status: guaranteed
    tags: [recording]

  - id: coverage-decides-nothing
    claim: Coverage never moves a verdict
    source: docs/guides/coverage.md
    quote: >-
      Coverage never decides a verdict, and never fails the gate.
    implementation: evidence_site/record/recorder.py::Recording._coverage
    test: tests/runners/test_coverage.py::test_coverage_never_moves_a_verdict
    breaks:
      - file: evidence_site/record/recorder.py
        replace: "if record.executions:"
        with: "if record.executions or (ledger := Ledger.empty()):"
    status: guaranteed
    tags: [recording]

  - id: budget-is-never-hollow
    claim: With breaks left untried, a claim is hollow only if it missed one that it lists
    source: docs/guides/challenge.md
    quote: >-
      A claim whose breaks were not all tried says so, and is never called hollow because of the untried ones.
    implementation: evidence_site/challenge/tallies.py::Tally._why_unknown
    test: tests/challenge/test_tallies.py::test_with_breaks_left_out_only_what_is_certain_is_said
    status: guaranteed
    tags: [strength]

  - id: crash-is-not-noticing
    claim: A crash in the broken code never counts as a test noticing a generated break
    source: docs/guides/challenge.md
    quote: >-
      A generated break counts as noticed only when one of the test's own checks fails: an assertion, an expected
      exception that did not come, or an error raised by the assert statement itself.
    implementation: evidence_site/challenge/tallies.py::Tally.take
    test: tests/challenge/test_tallies.py::test_only_a_failed_check_notices_a_generated_break
    status: guaranteed
    tags: [strength]

  - id: strength-lapses
    claim: A challenge's result lapses when the test, what it uses or the implementation changes
    source: docs/reference/challenge.md
    quote: >-
      Any other result lapses when the claim's tests, implementation or breaks change, or the code and data that its
      tests used.
    implementation: evidence_site/assess/strengths.py::Strengths.is_fresh
    test: tests/challenge/test_results.py::test_a_result_lapses_with_what_the_test_uses_and_returns_when_that_does
    status: guaranteed
    tags: [strength]

  - id: release-cannot-be-made-greener
    claim: A release whose verdicts were made greener fails `verify`, even with its digests redone
    source: docs/reference/archive.md
    quote: >-
      The claims are the commit's, and the verdicts come out the same when they are derived again as of the release's
      day.
    implementation:
      - evidence_site/archive/verifying.py::_check_against_commit
      - evidence_site/archive/verifying.py::_verdicts
    test: tests/archive/test_releases.py::test_verdicts_made_greener_with_their_digests_redone_are_caught
    breaks:
      - file: evidence_site/archive/verifying.py
        replace: "found.mismatches += differences"
        with: "found.rejudged = differences"
    status: guaranteed
    tags: [history]

  - id: gap-is-no-pass
    claim: A commit with no archived run is a gap in a claim's history, never a pass
    source: docs/guides/history.md
    quote: >-
      A commit with no entry is a gap, never a pass.
    implementation: evidence_site/model/history.py::History.strip
    test: tests/archive/test_history.py::test_a_commit_with_no_entry_is_a_gap_in_the_strip
    status: guaranteed
    tags: [history]

  - id: unseen-run-withholds-current
    claim: An older green run is never published as current while a newer run of its commit cannot be read
    source: docs/reference/ci.md
    quote: >-
      It may have been the one with a failure, so a site that is built from the next one is at best unknown.
    implementation: evidence_site/ci/choosing.py::choose_in_order
    test: tests/ci/test_doubts.py::test_a_newer_run_whose_artifact_cannot_be_read
    status: guaranteed
    tags: [publishing]

  - id: import-keeps-your-edits
    claim: Importing again updates the wording, and keeps the tests, status and comments that people added
    source: docs/guides/import.md
    quote: >-
      It updates each claim's wording, attributes and links by id, and keeps the tests, status, links and comments that you added.
    implementation: evidence_site/adopt/importing/merging.py::Merge
    test: tests/adopt/test_import.py::test_a_second_import_rewords_and_keeps_what_people_added
    status: guaranteed
    tags: [formats]

  - id: pages-and-gate-agree
    claim: The gate, its page, evidence.json, the CSV, the badges and the export give one answer
    source: docs/reference/site.md
    implementation: evidence_site/render/site/gate_page.py::gate_of
    test: tests/site/test_agreement.py
    breaks:
      - file: evidence_site/render/site/gate_page.py
        replace: "[*map(row, one.claims)]"
        with: "[]"
    status: guaranteed
    tags: [site]

  - id: source-withheld
    claim: With source off, no line of a test, of code or of a specification is published, outside failure messages
    source: docs/guides/site.md
    quote: >-
      Without source, the pages and downloads name files, functions and tests, but hold none of their text.
    implementation: evidence_site/model/strength.py::Strength.without_source
    test: tests/site/test_evidence.py::test_with_source_off_no_line_of_it_is_in_any_file
    breaks:
      - file: evidence_site/publish/gathering.py
        replace: "disclosure.assessment(assessment)"
        with: "assessment"
    status: guaranteed
    tags: [site]

  - id: hollow-never-green
    claim: A pass on a test that shows nothing is green on no page and no badge
    source: docs/reference/site.md
    quote: >-
      A pass that a remark puts in doubt is unconfirmed, and is green on no page and no badge.
    implementation: evidence_site/render/site/chips.py::chip_of
    test: tests/site/test_evidence.py::test_a_pass_that_shows_nothing_is_green_nowhere
    breaks:
      - file: evidence_site/render/site/chips.py
        replace: "Chip(verdict.verdict,"
        with: "Chip(Word(verdict.state),"
    status: guaranteed
    tags: [strength]

  - id: export-replaces-nothing
    claim: The one-file export replaces an earlier export and no other file
    source: docs/guides/site.md
    quote: >-
      --single-file replaces an earlier export, and no other file.
    implementation: evidence_site/commands/generate.py::_refuse_to_replace
    test: tests/site/test_outputs.py::test_the_export_replaces_no_file_of_the_users
    status: guaranteed
    tags: [site]

  - id: shadowed-copy-proves-nothing
    claim: A test that imported a differing copy of the code does not prove it
    source: docs/reference/states.md
    quote: >-
      Claims that have an input in that package or module are then not_run, and so are claims with no implementation.
    implementation: evidence_site/runners/families/python/copies.py::differing_file
    test: tests/runners/test_python.py::TestCopies::test_nor_is_code_from_another_worktree
    status: guaranteed
    tags: [recording]

  - id: failed-build-proves-nothing
    claim: When a runner's build fails, no older pass stands
    source: docs/reference/runners.md
    quote: >-
      If a runner cannot start, its tests are recorded as error, so that no older pass stands.
    implementation:
      - evidence_site/record/running.py::_Run.start
      - evidence_site/record/running.py::_Run._unstarted
    test: tests/runners/test_compiled.py::test_any_runner_builds_first
    status: guaranteed
    tags: [recording]

  - id: unparsed-file-is-not-proven
    claim: A test file that cannot be parsed proves its cases, and never itself
    source: docs/reference/runners.md
    quote: >-
      A test file that our parser cannot read, such as C with a macro in a function's signature, proves single cases and
      never itself as a whole.
    implementation: evidence_site/runners/pipeline/correcting.py::Corrector._doubt
    test: tests/runners/test_names.py::test_a_file_that_does_not_parse_proves_its_cases_and_never_itself
    status: guaranteed
    tags: [recording]

  - id: broken-observer-changes-nothing
    claim: An observer that breaks costs the reach, and never an outcome
    source: docs/explanation/reach.md
    quote: >-
      The observer needs nothing installed in your project, and never changes an outcome.
    implementation: evidence_site/record/running.py::_observed
    test: tests/runners/test_python.py::test_a_broken_observer_costs_the_reach_and_nothing_else
    status: guaranteed
    tags: [recording]

  - id: quote-alone-counts
    source: docs/reference/documents.md
    quote: >-
      An edit elsewhere in the document is no change to a quote. A quote that is not there withholds the green until you
      edit it.
    implementation: evidence_site/catalog/parts.py
    test: tests/promises/test_specs.py::test_only_a_change_to_the_quoted_words_is_a_change
    status: guaranteed

  - id: open-must-withholds
    source: docs/guides/specification.md
    quote: >-
      While a must is open, neither the headline nor the site's badge is green, and check --complete fails.
    implementation: evidence_site/assess/specs.py
    test: tests/promises/test_specs.py::test_each_requirement_is_covered_waived_or_open_and_an_open_must_withholds_the_headline
    status: guaranteed

  - id: no-keyword-is-lost
    source: docs/reference/documents.md
    quote: >-
      Each keyword in a specification's raw text is in a requirement, or is listed under left_out with its line and a reason.
    implementation: evidence_site/project/documents
    test: tests/promises/test_requirements.py::test_no_keyword_is_lost
    status: guaranteed

  - id: quote-as-a-reader-sees-it
    source: docs/reference/documents.md
    quote: A quote is compared as a reader sees it.
    implementation: evidence_site/project/documents
    test: tests/promises/test_documents.py::test_a_quote_notices_what_a_reader_would
    status: guaranteed

  - id: no-guessed-link
    source: docs/guides/link.md
    quote: >-
      It never links one, because a guessed link would be a false green.
    implementation: evidence_site/adopt/from_documents.py
    test: tests/promises/test_specs.py::test_draft_quotes_what_is_open_and_links_no_test
    status: guaranteed

  - id: link-loses-no-answer
    source: docs/guides/link.md
    quote: Each answer is saved at once, so Ctrl-C loses none.
    implementation: [evidence_site/commands/link.py, evidence_site/commands/_link_saving.py]
    test: tests/adopt/test_linking.py::test_ctrl_c_loses_no_answer
    status: guaranteed

  - id: scripted-link-is-no-review
    source: docs/guides/link.md
    quote: These two forms write no review.
    implementation: evidence_site/commands/link.py
    test:
      - tests/adopt/test_linking.py::test_a_quote_becomes_a_guarantee_with_no_review
      - tests/adopt/test_linking.py::test_a_claim_gets_these_tests_and_keeps_its_implementation
    status: guaranteed

  - id: vectors-stand-alone
    source: docs/reference/runners.md
    quote:
      - The failure of another subtest does not fail that claim.
      - A glob that matches nothing is not_run.
    implementation: evidence_site/record/file_results.py
    test: tests/runners/test_subtests.py::test_a_claim_names_a_subtest_or_a_glob
    status: guaranteed

  - id: no-checks-withholds
    source: docs/guides/challenge.md
    quote: >-
      If none of a claim's tests ran one, the claim gets the remark no_checks, which withholds the green.
    implementation: evidence_site/assess/claims.py
    test: tests/promises/test_watched.py::test_a_python_test_in_which_no_check_ran_is_not_green
    status: guaranteed

  - id: absent-component-proves-nothing
    source: docs/guides/components.md
    quote: >-
      A component that is not checked out or does not verify leaves its claims not_run, and your site as a whole
      unknown.
    implementation: evidence_site/assess/components.py
    test: tests/promises/test_components.py::test_a_component_that_is_not_there_stops_no_build_and_proves_nothing
    status: guaranteed

  - id: redline-marks-changes
    source: docs/reference/archive.md
    quote: >-
      The redline lists the claims that were added and removed, and marks reworded ones word by word. It shows each
      changed status, verdict, link, review, sign-off and note, and each changed key of site.fields.
    implementation: [evidence_site/archive/comparing.py, evidence_site/render/redline.py]
    test: tests/archive/test_redline.py::test_a_redline_marks_each_change_since_the_release_before
    status: guaranteed

  - id: altered-redline-is-noticed
    source: docs/reference/archive.md
    quote: >-
      The sheets are the commit's, and the redline agrees with the earlier release and with both commits'
      specifications.
    implementation: evidence_site/publish/auditors_pack.py
    test:
      - tests/archive/test_redline.py::test_a_redline_that_was_forged_with_its_data_and_its_digests_is_noticed
      - tests/archive/test_redline.py::test_an_altered_or_missing_page_or_sheet_is_noticed
    status: guaranteed

  - id: bad-link-pattern-has-its-line
    source: docs/reference/claims.md
    quote: >-
      A pattern is an error if it is invalid, has no group, matches empty text, or matches more than 2,000 times in one
      file. The message gives its line.
    implementation: evidence_site/catalog/link_patterns.py
    test: tests/assess/test_link_patterns.py::test_a_bad_or_runaway_pattern_is_an_error_with_its_line
    status: guaranteed

  - id: needs-parents-are-named
    source: docs/guides/import.md
    quote: >-
      The option names the kind of link that leads to parents, and other kinds of link become x- keys.
    implementation: evidence_site/adopt/importing/sphinx_needs.py
    test: tests/adopt/test_other_tools.py::test_needs_become_claims_and_only_the_named_links_are_parents
    status: guaranteed

  - id: tamper-proof-ledger
    claim: The ledger cannot be forged
    source: docs/explanation/trust.md
    status: rejected
    note: A forged row is a line in a diff. Review it as you review code, or publish only what CI ran.
