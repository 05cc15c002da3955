kind: Node
group: ""
shortNames: ["no"]
scope: Cluster
health:
  - condition: [Ready=False, Ready=Unknown, NetworkUnavailable=True, DiskPressure=True,
                MemoryPressure=True, PIDPressure=True]
    is: Failed
  # The node problem detector adds these.
  - condition: [KernelDeadlock=True, ReadonlyFilesystem=True, ContainerRuntimeUnhealthy=True,
                KubeletUnhealthy=True, FilesystemCorruptionProblem=True]
    is: Failed
  - when:
      spec.unschedulable: true
    is: Current
    reason: Cordoned
    message: No new Pod is scheduled on it.
  - condition: Ready=True
    is: Current
