# Copy to .github/workflows/. It expects a checkout of Paraphe in ./paraphe (a submodule, say),
# and a repository secret named GEMINI_API_KEY.
name: Browser agent
on:
  pull_request:
  workflow_dispatch:
permissions:
  contents: read

jobs:
  evaluate:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
    steps:
      - uses: actions/checkout@v6
        with:
          submodules: true
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: make -C paraphe setup
      # For your own application: start its test copy, run `paraphe adopt --yes`, and name your suite.
      - run: paraphe/.venv/bin/paraphe eval demo --model gemini-3.5-flash-lite --rpm 15 --max-cost 1 --out reports
      - if: always()
        run: cat reports/report.md >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: reports
          path: reports
