# Plans every push to main, and applies that very plan once a reviewer of the environment "production" has agreed.
# The Clusterfile gets its password with `passwdEnv: SSH_PASSWORD`.
name: cluster

on:
  push:
    branches: [main]
    paths: [Clusterfile]

permissions:
  contents: read

concurrency: cluster

env:
  MUSTER_STATE_KEY: ${{ secrets.MUSTER_STATE_KEY }}
  SSH_PASSWORD: ${{ secrets.SSH_PASSWORD }}

jobs:
  plan:
    # A runner that reaches the hosts, with muster installed and their keys in ~/.ssh/known_hosts.
    runs-on: self-hosted
    outputs:
      changes: ${{ steps.plan.outputs.changes }}
    steps:
      - uses: actions/checkout@v4
      - id: plan
        run: |
          code=0
          muster plan --out saved.plan --detailed-exitcode --up-to-date --strict-host-keys || code=$?
          case $code in
            0) ;;
            2) echo 'changes=true' >> "$GITHUB_OUTPUT" ;;
            *) exit "$code" ;;
          esac
      - uses: actions/upload-artifact@v4
        with:
          name: plan
          path: saved.plan

  apply:
    needs: plan
    if: needs.plan.outputs.changes == 'true'
    runs-on: self-hosted
    environment: production
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: plan
      - run: muster apply saved.plan -f Clusterfile --yes --strict-host-keys --lock-timeout 10m
