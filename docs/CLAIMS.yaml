version: 1
claims:
  - id: only-knowledge-is-proof
    claim: A claim is proven only by a pass on a clean checkout of exactly the presented code
    source: docs/states.md
    implementation: [evidence_site/model/]
    test: tests/verdicts/test_table.py
    status: guaranteed
    tags: [verdicts]

  - id: edited-test-is-stale
    claim: A test that was edited since it ran no longer supports its claim
    source: docs/states.md
    implementation: [evidence_site/model/, evidence_site/repository/, evidence_site/catalog/, evidence_site/verdicts/]
    test: tests/verdicts/test_states.py::test_a_test_edited_since_it_ran_is_stale
    status: guaranteed
    tags: [verdicts]

  - id: hidden-edits-count
    claim: No rename, link, submodule, index flag or git setting hides a changed input
    source: docs/states.md
    implementation: [evidence_site/model/, evidence_site/repository/, evidence_site/catalog/, evidence_site/verdicts/]
    test: tests/verdicts/test_git_traps.py
    status: guaranteed
    tags: [verdicts]

  - id: agrees-with-an-oracle
    claim: Over random histories, no state is stronger than an independent oracle's
    source: docs/states.md
    implementation: [evidence_site/model/, evidence_site/repository/, evidence_site/catalog/, evidence_site/verdicts/]
    test: tests/verdicts/test_random_histories.py
    status: guaranteed
    tags: [verdicts]

  - id: outside-failure-withholds
    claim: A record from outside the judged ledger can withhold a good state, and never grants one
    source: docs/states.md
    implementation: [evidence_site/model/, evidence_site/repository/, evidence_site/catalog/, evidence_site/verdicts/]
    test: tests/verdicts/test_states.py::TestPresented
    status: guaranteed
    tags: [verdicts]

  - id: skips-are-no-proof
    claim: A named test with a skipped or expected-to-fail part supports no claim that does not allow it
    source: docs/claims.md#skipped-cases
    implementation:
      - evidence_site/verdicts/facts.py::FactFinder._withheld
      - evidence_site/verdicts/facts.py::FactFinder._refused_skips
    test: tests/verdicts/test_skips.py::test_which_skips_a_claim_allows
    status: guaranteed
    tags: [verdicts]

  - id: observed-files-count
    claim: A change to code or data that a test was seen to use makes its claim stale, named or not
    source: docs/reach.md#which-changes-count
    implementation:
      - evidence_site/verdicts/changes.py
      - evidence_site/verdicts/sources.py
    test: tests/verdicts/test_reach.py::test_an_edit_counts_by_what_the_test_used
    status: guaranteed
    tags: [verdicts]

  - id: unseen-is-not-current
    claim: A changed source that nothing can rule out keeps a claim from being current
    source: docs/reach.md#what-was-not-seen
    implementation: evidence_site/verdicts/sources.py
    test: tests/verdicts/test_content.py::test_without_a_reach_any_changed_source_is_not_current
    status: guaranteed
    tags: [verdicts]

  - id: outlives-a-squash
    claim: Evidence outlives a squash that keeps its content, and is then never proven
    source: docs/reach.md#after-a-squash-or-rebase
    implementation:
      - evidence_site/model/deciding.py::_by_content
      - evidence_site/catalog/contents.py
    test:
      - tests/verdicts/test_content.py::test_a_squash_with_the_same_tree_is_current_and_never_proven
      - tests/verdicts/test_content.py::test_a_squash_over_a_changed_input_is_lost
    status: guaranteed
    tags: [verdicts]

  - id: link-survives-rename
    claim: A test that names its claim in a comment stays attached through a rename and a move
    source: docs/claims.md#linking-from-the-test
    implementation: evidence_site/catalog/links.py
    test: tests/verdicts/test_links.py::test_a_link_survives_a_rename_and_a_move_with_no_edit
    status: guaranteed
    tags: [verdicts]

  - id: sign-off-expires
    claim: A sign-off stops supporting its claim when its time is up
    source: docs/by-hand.md#how-long-it-holds
    implementation: evidence_site/verdicts/by_hand.py
    test: tests/verdicts/test_sign_offs.py::test_it_warns_and_then_expires
    status: guaranteed
    tags: [verdicts]

  - id: left-out-is-lost
    claim: A guarantee whose test CI left out fails the gate, whatever an older row says
    source: docs/states.md#the-state-of-a-publication
    implementation: evidence_site/publication/run_grounds.py
    test: tests/publication/test_whole_runs.py::test_a_guarantees_test_that_the_run_left_out_is_lost
    status: guaranteed
    tags: [gate]

  - id: filter-proves-no-file
    claim: A filtered run proves the cases that it ran, and never the whole file
    source: docs/states.md
    implementation: [evidence_site/recording/, evidence_site/runners/]
    test:
      - tests/recording/test_run_pytest.py::test_a_filtered_run_proves_its_cases_and_not_the_file
      - tests/recording/test_outcomes.py
    status: guaranteed
    tags: [recording]

  - id: crash-leaves-no-green
    claim: A runner that crashes does not leave an older green standing
    source: docs/states.md
    implementation: [evidence_site/recording/, evidence_site/runners/]
    test: tests/recording/test_run_pytest.py::test_a_crash_does_not_leave_an_older_green_standing
    status: guaranteed
    tags: [recording]

  - id: ordinary-suite-is-proven
    claim: A whole green run is proven, with inherited, nested and conditional tests in it
    source: docs/runners.md
    implementation: [evidence_site/recording/, evidence_site/runners/]
    test: tests/recording/test_record_pytest.py::test_a_whole_green_run_of_an_ordinary_suite_is_proven
    status: guaranteed
    tags: [recording]

  - id: foreign-stamp-refused
    claim: A malformed report, or a stamp of another commit, report or runner, is refused with nothing written
    source: docs/states.md
    implementation: [evidence_site/recording/, evidence_site/runners/]
    test: tests/recording/test_stamps.py
    status: guaranteed
    tags: [recording]

  - id: stop-ends-children
    claim: Ctrl-C or a timeout ends the runner's children too, and proves nothing unfinished
    source: docs/limits.md
    implementation: [evidence_site/recording/]
    test: tests/recording/test_run_pytest.py::TestStopping
    status: guaranteed
    tags: [recording, faults]

  - id: red-is-published-red
    claim: A run with a failure is never published as current
    source: docs/states.md
    implementation: [evidence_site/publication/, evidence_site/recording/]
    test:
      - tests/publication/test_publishing.py::test_a_red_run_is_published_as_red
      - tests/publication/test_publishing.py::test_a_failure_that_has_no_row_is_still_red
    status: guaranteed
    tags: [publishing]

  - id: artifact-by-history
    claim: The published artifact is chosen by history, and an older green never hides a nearer failure
    source: docs/states.md
    implementation: [evidence_site/publication/]
    test: tests/publication/test_publishing.py::TestChoice
    status: guaranteed
    tags: [publishing]

  - id: index-holds-structure
    claim: The subject index drifts when a claim is added, and never when a run is recorded
    source: docs/formats.md
    implementation: [evidence_site/catalog/]
    test: tests/publication/test_publishing.py::TestCheck
    status: guaranteed
    tags: [publishing]

  - id: gate-ratchets
    claim: The gate fails when a supported guarantee is lost or withdrawn, and passes on known debt
    source: docs/gate.md
    implementation: [evidence_site/model/gate.py, evidence_site/cli/gating.py, evidence_site/repository/baseline.py]
    test: tests/verdicts/test_gate.py::test_adoption
    status: guaranteed
    tags: [gate]

  - id: subject-never-stronger
    claim: No subject is stronger than a part of it that can carry proof
    source: docs/subjects.md
    implementation: [evidence_site/model/, evidence_site/repository/, evidence_site/catalog/, evidence_site/verdicts/]
    test: tests/verdicts/test_subjects.py::test_no_subject_is_stronger_than_a_part_that_can_carry_proof
    status: guaranteed
    tags: [gate]

  - id: weakening-stands-out
    claim: A branch that weakens a guarantee, or points it at another test, is called out first
    source: docs/gate.md
    implementation: [evidence_site/verdicts/branch.py, evidence_site/presentation/]
    test: tests/verdicts/test_diff.py
    status: guaranteed
    tags: [gate]

  - id: receipt-keeps-outcome-apart
    claim: In a receipt an edit ages only the cases whose inputs it touches, and a failure stays a failure
    source: docs/receipts.md
    implementation: [evidence_site/verdicts/, evidence_site/recording/receipts.py]
    test: tests/verdicts/test_receipts.py::test_an_edit_ages_only_the_cases_whose_inputs_it_touches
    status: guaranteed
    tags: [gate]

  - id: no-row-lost
    claim: Sixteen recordings at once lose no row
    source: docs/limits.md
    implementation: [evidence_site/repository/, evidence_site/recording/recorder.py]
    test: tests/repository/test_ledger.py::test_sixteen_recordings_at_once_lose_no_row
    status: guaranteed
    tags: [faults]

  - id: kill-leaves-old-whole
    claim: A kill, a full disk or a read-only folder leaves the old ledger, artifact or site whole
    source: docs/limits.md
    implementation: [evidence_site/repository/, evidence_site/publication/, evidence_site/site/build.py]
    test: tests/test_faults.py
    status: guaranteed
    tags: [faults]

  - id: limits-refuse
    claim: Input past a stated limit is refused within capped memory and processor time
    source: docs/limits.md
    implementation: [evidence_site/model/limits.py, evidence_site/repository/, evidence_site/runners/formats/]
    test: tests/test_limits.py
    status: guaranteed
    tags: [faults]

  - id: stored-files-open
    claim: Every file that a release stored opens whole in this one
    source: docs/formats.md
    implementation: [evidence_site/model/, evidence_site/repository/, evidence_site/publication/artifact.py]
    test: tests/test_stored_formats.py
    status: guaranteed
    tags: [formats]

  - id: newer-red-is-found
    claim: An older green artifact never hides a newer red one on a later page
    source: docs/ci.md
    implementation: [evidence_site/forges/, evidence_site/publication/]
    test: tests/ci/test_choice.py::test_an_older_green_on_the_first_page_does_not_hide_a_newer_red
    status: guaranteed
    tags: [publishing]

  - id: forks-not-trusted
    claim: A fork's artifact is never trusted
    source: docs/ci.md
    implementation: [evidence_site/forges/]
    test: tests/ci/test_choice.py::test_a_forks_main_branch_is_not_ours
    status: guaranteed
    tags: [publishing]

  - id: token-stays-with-api
    claim: The token goes to the API's host alone
    source: docs/ci.md
    implementation: [evidence_site/forges/]
    test: tests/ci/test_transport.py::test_the_token_goes_to_the_api_alone
    status: guaranteed
    tags: [publishing]

  - id: missing-shard-withholds
    claim: A missing shard is reported, and withholds current
    source: docs/ci.md
    implementation: [evidence_site/publication/, evidence_site/recording/]
    test: tests/ci/test_shards.py::test_a_missing_shard_is_reported_and_withholds_current
    status: guaranteed
    tags: [publishing]

  - id: init-overwrites-nothing
    claim: init overwrites nothing
    source: docs/ci.md
    implementation: [evidence_site/adoption/]
    test: tests/ci/test_init.py::test_nothing_is_overwritten
    status: guaranteed
    tags: [publishing]

  - id: surfaces-agree
    claim: The command line, HTTP, MCP and evidence.json give the same verdicts
    source: docs/api.md
    implementation: [evidence_site/serve/, evidence_site/cli/, evidence_site/verdicts/]
    test: tests/serve/test_serving.py::test_cli_http_mcp_and_evidence_json_give_the_same_verdicts
    status: guaranteed
    tags: [site]

  - id: only-proven-is-green
    claim: A claim's badge says its state, and only proven is green
    source: docs/site.md
    implementation: [evidence_site/site/, templates/, static/]
    test: tests/site/test_downloads.py::test_a_claims_badge_says_its_state_and_only_proven_is_green
    status: guaranteed
    tags: [site]

  - id: text-stays-text
    claim: Markup in a claim, a test name or an artifact stays text
    source: docs/site.md
    implementation: [evidence_site/site/, templates/, static/]
    test: tests/site/test_text_stays_text.py::test_markup_in_a_claim_test_or_artifact_stays_text
    status: guaranteed
    tags: [site]

  - id: nothing-from-outside
    claim: No page loads anything from outside, and its policy says so
    source: docs/site.md
    implementation: [evidence_site/site/, templates/, static/]
    test: tests/site/test_text_stays_text.py::test_no_page_loads_anything_from_outside_and_its_policy_says_so
    status: guaranteed
    tags: [site]

  - id: same-bytes
    claim: Two builds of the same inputs are byte for byte the same
    source: docs/site.md
    implementation: [evidence_site/site/, templates/, static/]
    test: tests/site/test_pages.py::test_two_builds_of_the_same_inputs_are_the_same_bytes
    status: guaranteed
    tags: [site]

  - id: any-runner-filter
    claim: Another language's filtered report proves its case, and never the file
    source: docs/runners.md
    implementation: [evidence_site/runners/, evidence_site/recording/]
    test: tests/runners/test_recorded_samples.py::test_a_filtered_report_proves_its_case_and_never_the_file
    status: guaranteed
    tags: [recording]

  - id: cached-result-not-proven
    claim: A result replayed from Go's cache is never proven
    source: docs/runners.md
    implementation: [evidence_site/runners/, evidence_site/recording/]
    test: tests/runners/test_recorded_samples.py::test_a_result_from_gos_cache_is_reused_and_proves_nothing
    status: guaranteed
    tags: [recording]

  - id: bad-report-refused
    claim: An empty, truncated or wrong-format report is refused by name, with nothing written
    source: docs/runners.md
    implementation: [evidence_site/runners/, evidence_site/recording/]
    test: tests/runners/test_formats.py::test_a_report_that_cannot_be_trusted_is_refused_by_name_and_nothing_is_written
    status: guaranteed
    tags: [recording]

  - id: coverage-decides-nothing
    claim: Coverage never moves a verdict
    source: docs/coverage.md
    implementation: [evidence_site/coverage/, evidence_site/recording/]
    test: tests/runners/test_coverage.py::test_coverage_never_moves_a_verdict
    status: guaranteed
    tags: [recording]

  - id: tamper-proof-ledger
    claim: The ledger cannot be forged
    source: docs/limits.md
    status: rejected
    note: A forged row is a line in a diff. Review it as you review code, or publish only what CI ran.
