- id: policyc-lint
  name: policyc lint
  description: Check policies for errors and mistakes, and prove their assertions
  entry: policyc lint --deny-warnings
  language: rust
  files: \.policy$
  require_serial: true
- id: policyc-test
  name: policyc test
  description: Run the tests and snapshots of every policy
  entry: policyc test
  language: rust
  files: \.(policy|calls\.jsonl|snap)$
  pass_filenames: false
- id: policyc-fmt
  name: policyc fmt
  description: Format policies
  entry: policyc fmt
  language: rust
  files: \.policy$
