# Builds the reports and publishes them on gh-pages. A git tag also stores a version.
name: Publish reports

on:
  push:
    branches: ["main"]
    tags: ["**"]
  workflow_dispatch:

permissions:
  contents: write # To push gh-pages.
  pages: write # To ask Pages to deploy it.

# By ref, because a newer run cancels a waiting one of its group, and no tag may be skipped.
concurrency: reportgen-publish-${{ github.ref }}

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
  publish:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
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
      - name: Build
        id: build
        run: |
          tag=""
          if [ "$GITHUB_REF_TYPE" = tag ]; then
            # A version's tag is a folder's name: release/1.0 is stored as release-1.0.
            tag=$(python -c 'import re, sys; print(re.sub(r"[^\w.+-]+", "-", sys.argv[1]).strip(".+-"))' "$GITHUB_REF_NAME")
          fi
          while IFS= read -r spec; do
            name=$(basename "${spec%.*}")
            arguments=("$spec")
            # A version that is committed under this tag is published as it is.
            if [ -n "$tag" ] && [ ! -d "site/$name/versions/$tag" ]; then
              arguments+=(--tag "$tag")
            fi
            status=0
            reportgen build "${arguments[@]}" || status=$?
            if [ "$status" -gt 1 ]; then exit "$status"; fi
            if [ "$status" -eq 1 ]; then echo "gates=failed" >> "$GITHUB_OUTPUT"; fi
          done <<< "$SPECS"
      - name: Publish
        run: reportgen publish | sed 's/^/    /' | tee -a "$GITHUB_STEP_SUMMARY"
      # GitHub does not promise to deploy a push that was made with the workflow's own token.
      - name: Deploy
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh api --silent --method POST "repos/$GITHUB_REPOSITORY/pages/builds" ||
            echo "::warning::Pages did not start. In Settings > Pages, deploy from the branch gh-pages."
      - name: Fail on a gate
        if: steps.build.outputs.gates == 'failed'
        run: |
          echo "::error::A gate failed. The published report says which."
          exit 1
