# A made-up dump of two custom resources.
apiVersion: v1
items:
- apiVersion: example.com/v1
  kind: Database
  metadata:
    creationTimestamp: "2026-01-01T08:00:00Z"
    name: orders
    namespace: retail
    uid: 0b1f6a52-7c0e-4d55-9a43-5f0c1d2e3a01
  spec:
    disk: 20Gi
  status:
    freeDisk: 12Mi
    lastUpdateTime: "2026-01-01T10:20:00Z"
    mode: ReadOnly
    modeChangedAt: "2026-01-01T10:00:00Z"
- apiVersion: example.com/v1
  kind: Shop
  metadata:
    creationTimestamp: "2026-01-01T08:00:00Z"
    name: north
    namespace: retail
    uid: 0b1f6a52-7c0e-4d55-9a43-5f0c1d2e3a02
  spec:
    databaseName: orders
    tills: 3
  status:
    updatedAt: "2026-01-01T10:00:30Z"
kind: List
