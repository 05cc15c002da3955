# The Events of events.k8s.io are the same objects as these.
kind: Event
group: ""
scope: Namespaced
