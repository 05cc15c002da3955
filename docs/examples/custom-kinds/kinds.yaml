kind: Database
group: example.com
shortNames: [db]
scope: Namespaced
health:
  - when:
      status.mode: ReadOnly
    is: Failed
    reason: ReadOnly
    message: It refuses writes, with {status.freeDisk} of disk left.
    since: status.modeChangedAt
  - when:
      status.mode: ReadWrite
    is: Current
---
kind: Shop
group: example.com
scope: Namespaced
health:
  - when:
      status.openTills: {lessThan: spec.tills}
    is: InProgress
    reason: TillsClosed
    message: Of {spec.tills} tills, {status.openTills|0} are open.
    since: status.updatedAt
    grace: 5m
  - is: Current
relations:
  - meaning: needs
    kind: Database
    field: spec.databaseName
