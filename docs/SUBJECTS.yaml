features:
  - id: verdicts
    title: Honest verdicts
    description: A claim is green only when a recorded run still speaks for the code at hand.
    claims:
      - only-knowledge-is-proof
      - edited-test-is-stale
      - hidden-edits-count
      - agrees-with-an-oracle
      - outside-failure-withholds
      - skips-are-no-proof
      - observed-files-count
      - unseen-is-not-current
      - outlives-a-squash
      - link-survives-rename
      - sign-off-expires
    rules: [one-way-imports]
    commands: [show]
  - id: recording
    title: Truthful recording
    description: What is recorded is what really ran, however green the report looks.
    claims:
      - filter-proves-no-file
      - crash-leaves-no-green
      - ordinary-suite-is-proven
      - foreign-stamp-refused
      - stop-ends-children
      - any-runner-filter
      - cached-result-not-proven
      - bad-report-refused
      - coverage-decides-nothing
      - shadowed-copy-proves-nothing
      - failed-build-proves-nothing
      - unparsed-file-is-not-proven
      - broken-observer-changes-nothing
    commands: [run, stamp, record]
  - id: publishing
    title: Publishing from CI
    description: Each push publishes its own evidence, and a red run is published as red.
    claims:
      - red-is-published-red
      - artifact-by-history
      - index-holds-structure
      - newer-red-is-found
      - forks-not-trusted
      - token-stays-with-api
      - missing-shard-withholds
      - init-overwrites-nothing
      - gap-is-no-pass
      - unseen-run-withholds-current
    commands: [collect]
  - id: site
    title: A site for reviewers
    description: Static pages that say what is proven and why, and that anyone can safely open.
    claims:
      - surfaces-agree
      - only-proven-is-green
      - text-stays-text
      - nothing-from-outside
      - same-bytes
      - pages-and-gate-agree
      - source-withheld
      - export-replaces-nothing
    commands: [generate site]
  - id: review
    title: The gate and review
    description: A guarantee cannot be lost unnoticed, and a reviewer sees what a branch or a run establishes.
    claims:
      - gate-ratchets
      - left-out-is-lost
      - subject-never-stronger
      - weakening-stands-out
      - edited-test-hides-nothing
      - harmless-edit-asks-nobody
      - review-outlasts-a-merge
      - replay-leaves-checkout-alone
      - new-review-stands-out
      - receipt-keeps-outcome-apart
    commands: [check, subject, diff, receipt]
  - id: strength
    title: Tests that can fail
    description: A test that would pass with its code broken never looks green.
    claims:
      - budget-is-never-hollow
      - crash-is-not-noticing
      - strength-lapses
      - hollow-never-green
    commands: [challenge]
  - id: durability
    title: Safe records
    description: Nothing damages the ledger or the site, and stored files keep opening.
    claims:
      - no-row-lost
      - kill-leaves-old-whole
      - limits-refuse
      - stored-files-open
      - tamper-proof-ledger
      - release-cannot-be-made-greener
      - import-keeps-your-edits

rules:
  - id: one-way-imports
    title: Imports point one way
    class: advisory
    reviewed_because: import-linter checks it in CI, and its result is not recorded as a test.

commands:
  - {id: run, title: Run the tests and record them}
  - {id: stamp, title: Measure the checkout after a run}
  - {id: record, title: Merge reports into the ledger}
  - {id: show, title: Say what the evidence proves}
  - {id: subject, title: Show a subject's verdict}
  - {id: check, title: Hold the guarantees to the baseline}
  - {id: diff, title: Say what a branch does to the claims}
  - {id: receipt, title: Compare a receipt with the checkout}
  - {id: collect, title: Write the CI artifact}
  - {id: challenge, title: Break the code and see whether its tests notice}
  - {id: generate site, title: Build the site}
