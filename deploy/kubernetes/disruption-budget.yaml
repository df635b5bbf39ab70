apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: onceward
  labels:
    app.kubernetes.io/name: onceward
spec:
  maxUnavailable: 1
  # While the database is away no pod is ready, which must not block a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: onceward
