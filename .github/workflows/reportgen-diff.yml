# Shows what a pull request does to the models, and fails if it breaks a gate.
name: Review models

on: pull_request

permissions:
  contents: read
  pull-requests: write # For the comment.

concurrency:
  group: reportgen-diff-${{ github.ref }}
  cancel-in-progress: true

env:
  # One spec a line.
  SPECS: |-
    specs/cancer.yml
  # A git URL (git+https://HOST/OWNER/reportgen@COMMIT), or a path in this repository.
  # Never the bare name: on PyPI it is another project.
  REPORTGEN_SOURCE: "."

defaults:
  run:
    shell: bash

jobs:
  diff:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 2
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install
        run: |
          python -m pip install "${REPORTGEN_SOURCE:?set it at the top of this workflow}"
          if [ -f requirements.txt ]; then python -m pip install -r requirements.txt; fi
          if [ -f specs/requirements.txt ]; then python -m pip install -r specs/requirements.txt; fi
      # The cache holds rows and fitted models, and a pull request from any fork of a public
      # repository could read it.
      - uses: actions/cache@v5
        if: github.event.repository.private == true
        with:
          path: .reportgen
          key: reportgen-${{ github.sha }}
          restore-keys: reportgen-
      - name: Compare
        id: compare
        env:
          # Use "published" if git does not track the data, model or predictions files.
          BASE: ${{ github.base_ref }}
        run: |
          # The checkout is the pull request merged into its base, which is the first parent.
          git branch --force "$GITHUB_BASE_REF" HEAD^1
          mkdir -p "$RUNNER_TEMP/pages" "$RUNNER_TEMP/text"
          while IFS= read -r spec; do
            name=$(basename "${spec%.*}")
            text="$RUNNER_TEMP/text/$name.md"
            status=0
            reportgen diff "$spec" --base "$BASE" --format markdown --html "$RUNNER_TEMP/pages/$name" > "$text" || status=$?
            if [ "$status" -gt 1 ]; then echo "**\`$spec\` could not be compared.** The job's log says why." > "$text"; fi
            if [ "$status" -gt 0 ]; then echo "outcome=failed" >> "$GITHUB_OUTPUT"; fi
            echo >> "$text"
          done <<< "$SPECS"
          cat "$RUNNER_TEMP"/text/*.md > "$RUNNER_TEMP/diff.md"
          head -c 1000000 "$RUNNER_TEMP/diff.md" >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        with:
          name: model-diff
          path: ${{ runner.temp }}/pages
          if-no-files-found: ignore
      # A fork's token is read-only, so its pull request gets the summary alone.
      - name: Comment
        if: github.event.pull_request.head.repo.full_name == github.repository
        continue-on-error: true
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          cd "$RUNNER_TEMP"
          mark="<!-- reportgen diff -->"
          # A comment holds 65,536 characters. Past that, keep the verdicts and drop the details.
          if [ "$(wc -c < diff.md)" -gt 65000 ]; then
            for text in text/*.md; do sed '/<details/,$d' "$text"; done > verdicts.md
            head -c 65000 verdicts.md > diff.md
          fi
          run="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
          printf '%s\n%s\n\n[The whole diff, and its page](%s)\n' "$mark" "$(cat diff.md)" "$run" > comment.md
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours=".[] | select(.user.login == \"github-actions[bot]\" and (.body | startswith(\"$mark\"))) | .id"
          id=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours" | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$issues/comments/$id" --field body=@comment.md
          else
            gh api --silent --method POST "$issues/$NUMBER/comments" --field body=@comment.md
          fi
      - name: Fail on a gate
        if: steps.compare.outputs.outcome == 'failed'
        run: |
          echo "::error::A gate failed, or a spec could not be compared. See the job summary."
          exit 1
