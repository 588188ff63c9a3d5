# Runs the tests, and publishes what they prove at /evidence/. A red run is published as red, and still fails.
# Switch Pages on once: Settings > Pages > Source: GitHub Actions.
name: Evidence

on:
  push:
    branches: ["main"]
  pull_request:
  merge_group:
  workflow_dispatch:

permissions:
  contents: read

# A pull request's newer run takes the place of its older one. Any other run has a group of its own, and is never dropped.
concurrency:
  group: evidence-${{ github.event_name == 'pull_request' && github.ref || github.run_id }}
  cancel-in-progress: true

env:
  # A git URL at a pinned commit: git+https://HOST/OWNER/evidence-site@COMMIT
  EVIDENCE_SITE_SOURCE: "."
  # More than 0 turns `challenge` on, with that budget. It runs the tests against broken code.
  EVIDENCE_CHALLENGE_SECONDS: "0"

defaults:
  run:
    shell: bash

jobs:
  test-pytest:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        # With more jobs here, give each its own LABEL, and set `shards` in evidence.toml to their number.
        shard: [1]
    env:
      LABEL: pytest-${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Name the main branch, whose tests count as accepted
        run: git remote set-head origin main
      - uses: astral-sh/setup-uv@v10.0.1
      - name: Install evidence-site
        run: |
          uv tool install --python '>=3.11' "${EVIDENCE_SITE_SOURCE:?is empty. Fill it in at the top of this workflow}"
          uv tool dir --bin >> "$GITHUB_PATH"
      - name: Install the project's dependencies
        run: |
          uv venv
          . .venv/bin/activate
          uv pip install -e .
          uv pip install --group test
          uv pip install pytest
          echo "$PWD/.venv/bin" >> "$GITHUB_PATH"
      - name: Run the tests
        run: evidence-site run pytest --out "$RUNNER_TEMP/results" --job "$LABEL"
      # The gate below fails on a guarantee that these find to be hollow.
      - name: Try the written breaks of the guarantees that this touches
        if: ${{ !cancelled() && github.event_name == 'pull_request' && strategy.job-index == 0 }}
        run: >-
          evidence-site challenge --runner pytest --out "$RUNNER_TEMP/results"
          --touched "origin/$GITHUB_BASE_REF" || [ $? = 10 ]
      - name: Show that the tests can fail
        if: ${{ !cancelled() && env.EVIDENCE_CHALLENGE_SECONDS != '0' && strategy.job-index == 0 }}
        run: >-
          evidence-site challenge --runner pytest --out "$RUNNER_TEMP/results"
          --budget "$EVIDENCE_CHALLENGE_SECONDS" || [ $? = 10 ]
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: results-${{ env.LABEL }}-attempt-${{ github.run_attempt }}
          path: ${{ runner.temp }}/results

  site:
    needs: [test-pytest]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    outputs:
      pages: github-pages-${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Name the main branch, whose tests count as accepted
        run: git remote set-head origin main
      - uses: astral-sh/setup-uv@v10.0.1
      - name: Install evidence-site
        run: |
          uv tool install --python '>=3.11' "${EVIDENCE_SITE_SOURCE:?is empty. Fill it in at the top of this workflow}"
          uv tool dir --bin >> "$GITHUB_PATH"
      - uses: actions/download-artifact@v8
        with:
          pattern: results-*
          path: ${{ runner.temp }}/results
      - name: Collect the results
        run: evidence-site collect --out "$RUNNER_TEMP/artifact" "$RUNNER_TEMP/results"
      - uses: actions/upload-artifact@v7
        with:
          name: "evidence"
          path: ${{ runner.temp }}/artifact
          if-no-files-found: error
          overwrite: true
      - name: Build the site
        env:
          VISIBILITY: ${{ github.event.repository.visibility }}
        run: |
          # The pages show source code only where the repository does.
          if [ "$VISIBILITY" = public ]; then set -- --source; fi
          evidence-site generate site --from "$RUNNER_TEMP/artifact" --out "$RUNNER_TEMP/site" "$@"
      - uses: actions/upload-pages-artifact@v5
        with:
          name: github-pages-${{ github.run_attempt }}
          path: ${{ runner.temp }}/site

  # A failure here fails the run, and never stops the deploy.
  gate:
    needs: site
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Name the main branch, whose tests count as accepted
        run: git remote set-head origin main
      - uses: astral-sh/setup-uv@v10.0.1
      - name: Install evidence-site
        run: |
          uv tool install --python '>=3.11' "${EVIDENCE_SITE_SOURCE:?is empty. Fill it in at the top of this workflow}"
          uv tool dir --bin >> "$GITHUB_PATH"
      - uses: actions/download-artifact@v8
        with:
          name: "evidence"
          path: ${{ runner.temp }}/artifact
      - name: Hold the guarantees
        run: evidence-site check --if-baseline --from "$RUNNER_TEMP/artifact"
      - name: Check the index of claims and the claims' paths
        if: ${{ !cancelled() }}
        run: evidence-site generate site --check
      - name: Say what the pull request does to the claims
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        run: >-
          evidence-site diff "origin/$GITHUB_BASE_REF" --from "$RUNNER_TEMP/artifact" --format markdown
          >> "$GITHUB_STEP_SUMMARY"

  deploy:
    needs: site
    if: >-
      !cancelled() && needs.site.result == 'success'
      && github.event_name != 'pull_request' && github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    permissions:
      contents: read # to see the branch's tip
      pages: write # to deploy
      id-token: write # to show Pages which run deploys
    concurrency: evidence-deploy
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - uses: actions/checkout@v7
        with:
          ref: "refs/heads/main"
          persist-credentials: false
      - name: Give way to a newer commit
        id: tip
        run: |
          if [ "$(git rev-parse HEAD)" = "$GITHUB_SHA" ]; then
            echo "reached=true" >> "$GITHUB_OUTPUT"
          else
            echo "::notice::The branch has moved on, so this older site is not deployed."
          fi
      - uses: actions/deploy-pages@v5
        id: deployment
        if: steps.tip.outputs.reached == 'true'
        with:
          artifact_name: ${{ needs.site.outputs.pages }}
      - name: Say that Pages may have kept an earlier site
        if: steps.tip.outputs.reached == 'true' && (github.run_attempt != '1' || github.event_name != 'push')
        run: >-
          echo '::warning::Pages keeps the first site that was deployed for a commit, and still reports success.
          If this one was deployed before, publish with: git commit --allow-empty -m "Publish again" && git push'
