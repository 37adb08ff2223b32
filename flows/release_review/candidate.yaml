candidate:
  version: 2.10.0
  tests: { passed: 1482, failed: 0 }
  coverage: 87.4
  changes:
    - { title: Export invoices as CSV, kind: feature, reviewed: true }
    - { title: Round tax once per invoice, kind: fix, reviewed: true }
    - { title: Move addresses to their own table, kind: migration, reviewed: true }
  advisories:
    - { package: image-resizer, severity: low }
